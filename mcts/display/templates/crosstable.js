// The crosstable, a block of it at a time.
const BLOCK = run.agents.length <= 100 ? 100 : 50;

// Blue above a half and orange below, on either a light or a dark page.
const heat = (score) => `rgba(${score > 0.5 ? "0,114,178" : "213,94,0"},${Math.abs(score - 0.5) * 1.3})`;
const percent = (share, digits) => (share === null ? "-" : `${(100 * share).toFixed(digits)}%`);

async function drawCrosstable() {
  const [part, top, left] = ["cross-rules", "cross-rows", "cross-columns"].map((id) => Number(element(id).value));
  const { order, cells } = await unpack(run.crosstables[part]);
  const [rows, columns] = [top, left].map((first) => [...order.keys()].slice(first, first + BLOCK));
  const found = new Map();
  const isShown = (rank) => [top, left].some((first) => rank >= first && rank < first + BLOCK);
  for (const [a, b, wins, draws, losses, score, sure] of cells.filter(([a, b]) => isShown(a) && isShown(b))) {
    found.set(a * order.length + b, [wins, draws, losses, score, sure]);
    found.set(b * order.length + a, [losses, draws, wins, ...[score, sure].map((share) => (share === null ? null : 1 - share))]);
  }
  const cell = (row, column) => {
    if (!found.has(row * order.length + column)) return made("td", { className: "cell empty" });
    const [wins, draws, losses, score, sure] = found.get(row * order.length + column);
    const href = address({ rules: part ? part - 1 : "", agent: order[row], rival: order[column] });
    const title = `Against ${run.agents[order[column]]}; likelihood of superiority ${percent(sure, 1)}`;
    const link = made("a", { href, title }, percent(score, 0), made("small", {}, `${wins}-${draws}-${losses}`));
    return made("td", { className: "cell", style: `background:${heat(score ?? 0.5)}` }, link);
  };
  fill(element("cross"), [
    made("tr", {}, made("th"), ...columns.map((rank) => made("th", { title: run.agents[order[rank]] }, rank + 1))),
    ...rows.map((row) => made("tr", {}, made("td", { className: "name" }, made("span", { className: "rank" }, `${row + 1} `), run.agents[order[row]]), ...columns.map((column) => cell(row, column)))),
  ]);
}

if (run.crosstables.length) {
  const firsts = [...run.agents.keys()].filter((rank) => rank % BLOCK === 0);
  const blocks = firsts.map((first) => [first, `${first + 1} to ${Math.min(first + BLOCK, run.agents.length)}`]);
  offer(element("cross-rules"), run.crosstables.map((_, part) => [part, part ? run.rules[part - 1] : "All games"]));
  offer(element("cross-rows"), blocks);
  offer(element("cross-columns"), blocks);
  element("crosstable").onchange = drawCrosstable;
  element("cross").onclick = (event) => event.target.closest("a") && element("games").scrollIntoView();
  drawCrosstable();
}
