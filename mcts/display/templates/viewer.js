// Shows one game at one move.
const CHART = { width: 400, height: 150, left: 28, right: 394, top: 8, bottom: 128 };
const MOST_BUTTONS = 2000;
let shown = null;

const sideOf = (game, seat) => run.agents[game.seats[seat]];

function outcome(game) {
  const best = Math.max(...game.rewards);
  const winners = [...new Set(game.seats.filter((_, seat) => game.rewards[seat] === best))];
  if (game.forfeit !== null) return `${sideOf(game, game.forfeit)} forfeits`;
  if (game.seats.length === 1) return `reward ${best}`;
  if (game.rewards.every((reward) => reward === best)) return "a draw";
  return `${winners.map((agent) => run.agents[agent]).join(" and ")} ${winners.length > 1 ? "share the win" : "wins"}`;
}

async function load(game) {
  const record = await unpack(game.record);
  const drawing = game.drawing ? await unpack(game.drawing).catch(() => ({})) : {};
  return { ...game, ...record, drawing, movers: drawing.movers ?? [] };
}

const chartX = (ply) => CHART.left + ((CHART.right - CHART.left) * ply) / Math.max(shown.plies, 1);
const chartY = (value) => CHART.bottom - (CHART.bottom - CHART.top) * value;

function drawChart() {
  const curves = shown.seats.map(() => []);
  shown.values.forEach((value, ply) => value !== null && curves[shown.movers[ply]]?.push([chartX(ply + 1), chartY(value)]));
  element("values").hidden = !curves.some((points) => points.length);
  element("chart").setAttribute("viewBox", `0 0 ${CHART.width} ${CHART.height}`);
  fill(element("chart"), [
    ...[0, 0.5, 1].flatMap((value) => [
      drawn("line", { class: "zero", x1: CHART.left, x2: CHART.right, y1: chartY(value), y2: chartY(value) }),
      drawn("text", { x: 12, y: chartY(value) }, value),
    ]),
    ...[[0, 0], [0.5, "move"], [0.99, shown.plies]].map(([share, text]) => drawn("text", { x: chartX(share * shown.plies), y: 142 }, text)),
    ...curves.map((points, seat) => drawn("g", { class: `seat${seat}` },
      drawn("polyline", { points: points.join(" ") }),
      ...(points.length < 80 ? points : []).map(([cx, cy]) => drawn("circle", { cx, cy, r: 2.2 })))),
    drawn("line", { id: "cursor", class: "cursor", y1: CHART.top, y2: CHART.bottom }),
  ]);
}

// A very long game has buttons only for the part that is being looked at.
function listMoves(ply) {
  const first = Math.floor(Math.max(ply - 1, 0) / MOST_BUTTONS) * MOST_BUTTONS;
  if (shown.firstListed !== first) {
    shown.firstListed = first;
    fill(element("moves"), shown.moves.slice(first, first + MOST_BUTTONS).map((move, i) => {
      const mover = shown.movers[first + i];
      const className = `seat${mover}${first + i < shown.opening_plies ? " opening" : ""}`;
      return made("button", { className, tabIndex: -1, title: describeMove(first + i + 1), onclick: () => stepTo(first + i + 1) }, mover < 0 ? `\u2684 ${move}` : move);
    }));
  }
  follow(element("moves"), element("moves").children[ply - 1 - first]);
  if (!ply) element("moves").scrollTop = 0;
}

function describeMove(ply) {
  if (!ply) return "The start.";
  const [move, mover, value] = [shown.moves, shown.movers, shown.values].map((list) => list[ply - 1]);
  const count = `Move ${ply} of ${shown.plies}:`;
  if (mover === undefined) return `${count} ${move}.`;
  if (mover < 0) return `${count} chance gives ${move}.`;
  if (ply <= shown.opening_plies) return `${count} the opening has ${move} for ${sideOf(shown, mover)}.`;
  return `${count} ${sideOf(shown, mover)} plays ${move}${value === null ? "" : `, and rates its chances ${value.toFixed(2)}`}.`;
}

function describeNext(ply) {
  const mover = shown.movers[ply];
  if (ply < shown.plies) return mover === undefined ? "" : `Next: ${mover < 0 ? "chance" : sideOf(shown, mover)}.`;
  if (shown.forfeit !== null) return `${outcome(shown)} (${shown.end}): ${shown.detail}`;
  return `${shown.end === "finished" ? "The game is over" : "The game reached its length cap"}: ${outcome(shown)}.`;
}

function showPly(ply) {
  shown.ply = ply;
  const absent = made("p", { className: "note" }, "This page has no boards for this game. To see them: ", made("code", {}, `mcts replay FOLDER ${shown.number}`));
  element("board").replaceChildren(boardAt(shown.drawing, ply) ?? absent);
  element("status").textContent = `${describeMove(ply)} ${describeNext(ply)}`;
  fill(element("sides"), shown.seats.map((_, seat) => {
    const isMoving = shown.movers[ply] === seat;
    const state = ply === shown.plies ? `, reward ${shown.rewards[seat]}` : isMoving ? ", to move" : "";
    return made("li", { className: `seat${seat}${isMoving ? " moving" : ""}` }, sideOf(shown, seat), made("small", {}, `Player ${seat}${state}`));
  }));
  for (const end of ["x1", "x2"]) element("cursor").setAttribute(end, chartX(ply));
  listMoves(ply);
}

const within = (ply) => Math.max(0, Math.min(shown.plies, Math.round(ply) || 0));

function stepTo(ply) {
  showPly(within(ply));
  // Browsers limit how often the address may change, and a held key would pass that limit.
  try { history.replaceState(null, "", address({ ...chosen(), game: shown.number, ply: shown.ply || "" })); } catch {}
}

let requests = 0;
async function view(game, ply, otherwise) {
  const request = ++requests;
  const loaded = game && (game.number === shown?.number ? shown : await load(game));
  if (request !== requests) return;
  shown = loaded;
  element("replay").hidden = !shown;
  element("title").textContent = shown ? `Game ${shown.number}, ${run.rules[shown.rules]}: ${outcome(shown)}` : otherwise;
  if (!shown) return;
  drawChart();
  showPly(within(ply));
}

const STEPS = { first: () => 0, back: () => shown.ply - 1, next: () => shown.ply + 1, last: () => shown.plies };
for (const [id, target] of Object.entries(STEPS)) element(id).onclick = () => stepTo(target());
element("viewer").onkeydown = (event) => {
  const target = STEPS[{ Home: "first", ArrowLeft: "back", ArrowRight: "next", End: "last" }[event.key]];
  if (!shown || !target || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (event.target.parentElement === element("moves")) element("viewer").focus({ preventScroll: true });
  stepTo(target());
};
element("chart").onclick = (event) => {
  const box = element("chart").getBoundingClientRect();
  stepTo((shown.plies * ((CHART.width * (event.clientX - box.left)) / box.width - CHART.left)) / (CHART.right - CHART.left));
};
