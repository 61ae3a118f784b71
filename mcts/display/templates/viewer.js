// Steps through games. Users' text is only ever set as textContent.
const element = (id) => document.getElementById(id);
const games = JSON.parse(element("games").textContent);
let game = games[0];
let ply = 0;

function show(wanted) {
  ply = Math.max(0, Math.min(game.moves.length, wanted));
  element("board").textContent = game.boards[ply] ?? "No boards were saved.";
  const results = game.seats.map((seat, index) => `${seat}: ${game.own_rewards[index]}`).join(", ");
  const forfeit = game.forfeit === null ? "" : ` ${game.seats[game.forfeit]} forfeits: ${game.detail}`;
  const ending = ply === game.moves.length ? ` Result (${game.end}): ${results}.${forfeit}` : "";
  element("status").textContent = `Move ${ply} of ${game.moves.length}.${ending}`;
  [...element("moves").children].forEach((button, index) => {
    button.classList.toggle("current", index + 1 === ply);
  });
}

function open(index) {
  game = games[index];
  element("moves").replaceChildren(...game.moves.map((move, place) => {
    const button = document.createElement("button");
    button.textContent = move;
    button.classList.toggle("opening", place < game.opening_plies);
    button.onclick = () => show(place + 1);
    return button;
  }));
  show(0);
}

for (const each of games) {
  element("game").add(new Option(`${each.number}. ${each.seats.join(" v ")} (${each.own_rewards.join(" : ")}), ${each.game}`));
}
element("game").onchange = (event) => open(event.target.selectedIndex);
element("first").onclick = () => show(0);
element("back").onclick = () => show(ply - 1);
element("next").onclick = () => show(ply + 1);
element("last").onclick = () => show(Infinity);
document.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (step) {
    event.preventDefault();
    show(ply + step);
  }
});
open(0);
