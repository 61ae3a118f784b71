// Draws a position from shapes or from text. What changed is found by comparing two of them.
const UNIT = 100;
const PIECES = { X: 0, O: 1 };
const MOST_SEEDS = 24;

function outline([x, y, shape, width, height], className, inset = 0) {
  if (shape === "hexagon") {
    const radius = (width - inset) / Math.sqrt(3);
    const corners = [0, 1, 2, 3, 4, 5].map((i) => [x + radius * Math.sin((i * Math.PI) / 3), y + radius * Math.cos((i * Math.PI) / 3)]);
    return drawn("polygon", { class: className, points: corners.join(" ") });
  }
  const gap = inset + (shape === "pit" ? 8 : 0);
  const rx = { pit: (width - gap) / 2, bar: 10 }[shape] ?? 0;
  return drawn("rect", { class: className, x: x - (width - gap) / 2, y: y - (height - gap) / 2, width: width - gap, height: height - gap, rx });
}

const lettering = (x, y, size, text) => drawn("text", { x, y, "font-size": size }, text);

function seeds([x, y, , width, height], count) {
  const shown = Math.min(count, MOST_SEEDS);
  return Array.from({ length: shown }, (_, i) => {
    const angle = (2 * Math.PI * i) / Math.max(shown, 14) - Math.PI / 2;
    return drawn("circle", { class: "seed", cx: x + (width / 2 - 19) * Math.cos(angle), cy: y + (height / 2 - 19) * Math.sin(angle), r: 5.5 });
  });
}

function filling([x, y, , width, height], content) {
  const [parts, whole] = content.split("/");
  let left = 0;
  return parts.split("+").map((part, i) => {
    const share = Math.min(part / whole, 1 - left) || 0;
    const box = { x: x + width * (left - 0.5), y: y - height / 2, width: width * share, height };
    left += share;
    return drawn("rect", { class: "filled", opacity: i ? 0.2 : 0.5, ...box });
  });
}

function placeWith(place, content = "") {
  const [x, y, shape, width, height, name, seat] = place;
  const group = drawn("g", { class: `${shape === "bar" ? "bar-place" : shape} seat${seat}` });
  if (shape === "label") group.append(lettering(x, y, 34, name));
  else if (shape === "line") group.append(drawn("line", { x1: x - width / 2, y1: y - height / 2, x2: x + width / 2, y2: y + height / 2 }));
  else group.append(outline(place, "ground"));
  if (shape === "pit") group.append(...seeds(place, Number(content) || 0));
  if (shape === "bar") group.append(...filling(place, content));
  if (Object.hasOwn(PIECES, content)) group.append(drawn("circle", { class: `piece seat${PIECES[content]}`, cx: x, cy: y, r: 0.36 * Math.min(width, height) }));
  else if (!/^[.·\s]?$/.test(content)) {
    const size = shape === "pit" || shape === "bar" ? 34 : Math.min(66, (1.4 * width) / [...content].length);
    group.append(lettering(x, y, size, content));
  }
  return group;
}

function picture({ layouts, pictures }, ply) {
  const [layout, held, winning] = pictures[ply];
  const places = layouts[layout].map(([x, y, shape, width, height, ...rest]) => [x * UNIT, y * UNIT, shape, width * UNIT, height * UNIT, ...rest]);
  const [contents, before] = [[...held], [...(pictures[ply - 1]?.[1] ?? held)]];
  const bound = (most, centre, size, side) => places.reduce((found, place) => most(found, place[centre] + side * (place[2] === "label" ? 25 : Math.abs(place[size]) / 2 + 12)), -side * Infinity);
  const [left, top] = [bound(Math.min, 0, 3, -1), bound(Math.min, 1, 4, -1)];
  const viewBox = [left, top, bound(Math.max, 0, 3, 1) - left, bound(Math.max, 1, 4, 1) - top].join(" ");
  const board = drawn("svg", { viewBox, role: "img", "aria-label": `The board: ${contents.join(" ")}` });
  fill(board, [
    ...places.map((place, i) => placeWith(place, contents[i])),
    ...winning.filter((i) => places[i]).map((i) => outline(places[i], "winning", 4)),
    ...places.filter((_, i) => contents[i] !== before[i]).map((place) => outline(place, "changed", winning.length ? 18 : 6)),
  ]);
  return board;
}

function textBoard(texts, ply) {
  const before = (texts[ply - 1] ?? texts[ply]).split("\n");
  const board = made("pre");
  texts[ply].split("\n").forEach((line, row) => {
    if (row) board.append("\n");
    const old = [...(before[row] ?? "")];
    if (line === before[row]) board.append(line);
    else [...line].forEach((character, i) => board.append(character === old[i] ? character : made("mark", {}, character)));
  });
  board.normalize();
  return board;
}

function boardAt(drawing, ply) {
  if (drawing.pictures?.length > ply) return picture(drawing, ply);
  return drawing.texts?.length > ply ? textBoard(drawing.texts, ply) : null;
}
