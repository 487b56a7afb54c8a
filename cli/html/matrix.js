// The confusion matrix, the list of confusions, and the texts behind both.

const MOST_ROWS = 150;
const MOST_IN_NAME_ORDER = 24;
const LISTED_CONFUSIONS = 14;

const isMistake = (cell) => cell.label !== cell.predicted;
const cellName = (cell) => `${cell.label} → ${cell.predicted}`;

function showExamples(cell, multiLabel) {
  byId("cell").textContent = cellName(cell);
  const shown = cell.examples.length < cell.count ? `; the ${cell.examples.length} surest` : "";
  byId("cell-hint").textContent = `${texts(cell.count)}, ${percent(cell.share)} of the row${shown}`;
  byId("texts").replaceChildren(...cell.examples.map((example) => {
    const facts = [`line ${example.line}`, `confidence ${percent(example.confidence)}`];
    if (multiLabel) facts.push(`true labels: ${example.labels.join(", ")}`);
    return element("li", {},
      element("p", { className: "text", dir: "auto" }, example.text, example.cut ? "…" : ""),
      element("p", { className: "hint" }, facts.join(" · ")));
  }));
  byId("examples").showModal();
  byId("examples").scrollTop = 0;
}

function mostMistaken(labels, mistakes) {
  const totals = new Map(labels.map((label) => [label, 0]));
  for (const { label, predicted, count } of mistakes)
    for (const name of [label, predicted]) totals.set(name, totals.get(name) + count);
  return [...labels].sort((a, b) => totals.get(b) - totals.get(a)).slice(0, MOST_ROWS);
}

// Joins runs of labels end to end, commonest confusion first, so that mistakes gather near the
// diagonal. Each run is turned to bring the confused pair close.
function orderByConfusion(labels, mistakes) {
  const runOf = new Map(labels.map((label) => [label, [label]]));
  for (const { label, predicted } of mistakes) {
    const [first, second] = [runOf.get(label), runOf.get(predicted)];
    if (!first || !second || first === second) continue;
    if (2 * first.indexOf(label) < first.length - 1) first.reverse();
    if (2 * second.indexOf(predicted) > second.length - 1) second.reverse();
    first.push(...second);
    for (const name of second) runOf.set(name, first);
  }
  return [...new Set(runOf.values())].sort((a, b) => b.length - a.length).flat();
}

// Shortens each name to `most` pixels. Returns the names and the width of the widest.
function fitNames(labels, size, most) {
  const ruler = element("canvas").getContext("2d");
  ruler.font = `700 ${size}px ${getComputedStyle(document.body).fontFamily}`;
  const names = labels.map((label) => {
    const characters = [...label].slice(0, 80);
    let name = label;
    while (ruler.measureText(name).width > most && characters.pop()) name = `${characters.join("")}…`;
    return name;
  });
  return [names, Math.max(...names.map((name) => ruler.measureText(name).width))];
}

// The grid's corner is the origin, and the names lie above it and to its left.
function drawGrid(labels) {
  const rows = labels.length;
  const room = rows > MOST_IN_NAME_ORDER ? Math.min(1010, 28 * rows) : 620;
  const side = Math.max(12, Math.min(Math.floor(room / rows), 130));
  const size = Math.min(side - 2.5, 13);
  const [names, widest] = fitNames(labels, size, 200);
  const level = widest < side - 8; // the columns' names need not be turned
  const [left, top, width] = [widest + 12, level ? 26 : widest + 12, rows * side];
  const svg = shape("svg", {
    width: left + width + 2, height: top + width + 2, "font-size": size,
    viewBox: `${-left} ${-top} ${left + width + 2} ${top + width + 2}`,
  }, shape("rect", { class: "ground", width, height: width }));
  for (let at = side; at < width && rows > 4; at += 2 * side)
    svg.append(shape("rect", { class: "stripe", y: at, width, height: side }));
  const baseline = (index) => (index + 0.5) * side + 0.35 * size;
  const rowNames = names.map((name, index) =>
    shape("text", { x: -8, y: baseline(index), "text-anchor": "end" }, name));
  const columnNames = names.map((name, index) => shape("text", level
    ? { x: (index + 0.5) * side, y: -10, "text-anchor": "middle" }
    : { x: 8, y: baseline(index), transform: "rotate(-90)" }, name));
  const beams = shape("g", { class: "beam" });
  svg.append(beams, ...rowNames, ...columnNames);

  // Lights a cell's row and column, or with no arguments, nothing.
  function light(row, column) {
    rowNames.forEach((name, index) => name.classList.toggle("lit", index === row));
    columnNames.forEach((name, index) => name.classList.toggle("lit", index === column));
    beams.replaceChildren(...(row === undefined ? [] : [
      shape("rect", { y: row * side, width, height: side }),
      shape("rect", { x: column * side, width: side, height: width })]));
  }
  return { svg, side, light };
}

function drawCell({ svg, side, light }, cell, row, column, open) {
  const strength = isMistake(cell) ? 0.08 + 1.3 * Math.sqrt(cell.share) : 0.15 + 0.85 * cell.share;
  const message = `${cellName(cell)}\n${texts(cell.count)}, ${percent(cell.share)} of the row`;
  const gap = side > 40 ? 2 : 0.5;
  const square = shape("rect", {
    class: isMistake(cell) ? "wrong" : "right", "fill-opacity": Math.min(strength, 1),
    x: column * side + gap, y: row * side + gap, width: side - 2 * gap, height: side - 2 * gap,
    rx: Math.min(side / 7, 8), role: "button", tabindex: 0, "aria-label": message,
  });
  square.onclick = () => open(cell);
  square.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault(); // or the key would go on to press the close button
    open(cell);
  };
  square.onpointermove = (event) => showTip(event, message);
  square.onpointerenter = () => light(row, column);
  square.onpointerleave = (event) => {
    light();
    showTip(event, "");
  };
  svg.append(square);
  const digits = String(cell.count);
  const size = Math.min(Math.max(side / 5, 12), 0.72 * side, (1.35 * side) / digits.length);
  if (size >= 7)
    svg.append(shape("text", {
      class: strength > 0.72 && !isMistake(cell) ? "count light" : "count", "font-size": size,
      x: (column + 0.5) * side, y: (row + 0.5) * side + 0.36 * size,
    }, digits));
}

function listConfusions(mistakes, open) {
  byId("commonest").hidden = !mistakes.length;
  byId("confusions").append(...mistakes.slice(0, LISTED_CONFUSIONS).map((cell) =>
    element("li", {}, element("button", { onclick: () => open(cell) },
      element("span", {}, cellName(cell)),
      bar(cell.count / mistakes[0].count),
      element("b", {}, count(cell.count))))));
}

function drawMatrix(scores, classes) {
  const support = new Map(classes.map((each) => [each.label, each.support]));
  const cells = scores.details.cells
    .map((cell) => ({ ...cell, share: cell.count / support.get(cell.label) }));
  const mistakes = cells.filter(isMistake).sort((a, b) => b.count - a.count);
  const hint = byId("matrix-hint");
  let labels = [...support.keys()];
  if (labels.length > MOST_ROWS) {
    labels = mostMistaken(labels, mistakes);
    hint.append(` It shows the ${MOST_ROWS} labels with the most mistakes.`);
  }
  if (labels.length > MOST_IN_NAME_ORDER) {
    labels = orderByConfusion(labels, mistakes);
    hint.append(" Labels that are confused stand together.");
  }
  if (scores.multi_label)
    hint.append(" Off the diagonal, a missed label counts only if the likeliest label was wrong.");

  const open = (cell) => showExamples(cell, scores.multi_label);
  const grid = drawGrid(labels);
  const placeOf = new Map(labels.map((label, index) => [label, index]));
  for (const cell of cells)
    if (placeOf.has(cell.label) && placeOf.has(cell.predicted))
      drawCell(grid, cell, placeOf.get(cell.label), placeOf.get(cell.predicted), open);
  byId("matrix").append(grid.svg);
  listConfusions(mistakes, open);
  byId("examples").onclick = ({ currentTarget: drawer, clientX, detail }) => {
    if (detail && clientX < drawer.offsetLeft) drawer.close();
  };
}
