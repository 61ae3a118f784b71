// Finds games, by what the address asks for.
const games = JSON.parse(element("games-data").textContent).map(
  ([number, rules, seats, rewards, forfeit, plies, record, drawing]) => ({ number, rules, seats, rewards, forfeit, plies, record, drawing }));
const FILTERS = ["rules", "agent", "rival", "result"];

// A result is from the side of the chosen agent, or else of player 0.
function resultFor(game, agent) {
  const best = (isOwn) => Math.max(...game.rewards.filter((_, seat) => (game.seats[seat] === agent) === isOwn));
  return ["loss", "draw", "win"][Math.sign(best(true) - best(false)) + 1];
}

function matches(game, { rules, agent, rival, result }) {
  if (rules && game.rules !== Number(rules)) return false;
  // With one player, a pairing's agents each play alone.
  const sitting = [agent, rival].filter(Boolean).map((each) => game.seats.includes(Number(each)));
  if (sitting.includes(false) && !(game.seats.length === 1 && sitting.includes(true))) return false;
  if (result === "forfeit") return game.forfeit !== null && (!agent || game.seats[game.forfeit] === Number(agent));
  return !result || resultFor(game, agent ? Number(agent) : game.seats[0]) === result;
}

let listed = { key: null, games: [] };
function list(choices) {
  const filters = Object.fromEntries(FILTERS.map((name) => [name, choices[name] ?? ""]));
  const whose = filters.agent ? "The agent" : "Player 0";
  offer(element("result"), [["", "Any"], ["win", `${whose} won`], ["draw", "Drawn"], ["loss", `${whose} lost`], ["forfeit", filters.agent ? "The agent forfeited" : "Forfeited"]]);
  for (const name of FILTERS) element(name).value = filters[name];
  if (listed.key === address(filters)) return;
  listed = { key: address(filters), games: games.filter((game) => matches(game, filters)) };
  element("found").textContent = `${listed.games.length.toLocaleString("en")} of ${games.length.toLocaleString("en")} games.`;
  fill(element("list"), listed.games.map((game) => {
    const sides = game.seats.map((agent) => run.agents[agent]).join(" v ");
    const where = run.rules.length > 1 ? ` at ${run.rules[game.rules]}` : "";
    return made("a", { href: address({ ...filters, game: game.number }), tabIndex: -1 }, `${game.number}. ${sides}${where}: ${outcome(game)}`);
  }));
}

function update() {
  const choices = chosen();
  list(choices);
  const game = choices.game ? games.find((each) => each.number === Number(choices.game)) : listed.games[0];
  const link = element("list").children[listed.games.indexOf(game)];
  follow(element("list"), link);
  // One stop for the Tab key; the up and down arrows lead to the other games.
  element("list").querySelector('[tabindex="0"]')?.setAttribute("tabindex", -1);
  (link ?? element("list").firstChild)?.setAttribute("tabindex", 0);
  element("number").value = choices.game ?? game?.number ?? "";
  const isPlayed = Number(choices.game) >= 1 && Number(choices.game) <= run.played;
  const missing = isPlayed ? `Game ${choices.game} is not in this page's sample. To see it: mcts replay FOLDER ${choices.game}` : "The run has no such game.";
  return view(game, Number(choices.ply), choices.game ? missing : "No game fits these choices.");
}

const everyone = [["", "Any"], ...run.agents.entries()];
offer(element("rules"), run.rules.length > 1 ? [["", "Any"], ...run.rules.entries()] : []);
offer(element("agent"), everyone);
offer(element("rival"), everyone);
if (games.length < run.played) {
  element("sample").hidden = false;
  element("sample").append(
    `This page holds a random sample of ${games.length.toLocaleString("en")} of the ${run.played.toLocaleString("en")} games. All of them are in the run's games.jsonl, and `,
    made("code", {}, "mcts replay FOLDER NUMBER"), " shows any one.");
}
element("filters").onchange = ({ target }) => {
  const filters = Object.fromEntries(FILTERS.map((name) => [name, element(name).value]));
  location.hash = address(target.id === "number" ? { game: target.value } : filters);
};
element("list").onclick = (event) => event.isTrusted && event.target.closest("a") && element("viewer").focus({ preventScroll: true });
element("list").onkeydown = (event) => {
  const link = event.target[{ ArrowUp: "previousSibling", ArrowDown: "nextSibling" }[event.key]];
  if (!link || event.altKey || event.ctrlKey || event.metaKey || event.target === element("list")) return;
  event.preventDefault();
  link.focus();
  link.click();
};
addEventListener("hashchange", update);
addEventListener("pageshow", (event) => event.persisted && update());
update().then(() => {
  if (!location.hash) return;
  element(chosen().game ? "viewer" : "games").scrollIntoView();
  if (chosen().game) element("viewer").focus({ preventScroll: true });
});
