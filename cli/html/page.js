// The heading, the scores and the table of classes; then the whole page is put together.

const MOST_TABLE_ROWS = 1000;
const byName = new Intl.Collator(undefined, { numeric: true }).compare;

function showHeading({ model, scores, model_file: modelFile, data_file: dataFile }, classes) {
  byId("title").append(modelFile ?? "A model", element("span", {}, " on "), dataFile ?? "a file");
  document.title = `${byId("title").textContent} · textgraft`;
  const facts = [
    `Method ${model.method}`,
    `${texts(scores.documents)} scored`,
    scores.unlabeled && `${count(scores.unlabeled)} with no label left out`,
    `${count(classes.length)} labels${scores.multi_label ? ", several to a text" : ""}`,
    model.texts?.labeled && `trained with ${texts(model.texts.labeled)}`,
  ];
  byId("facts").textContent = facts.filter(Boolean).join(" · ");
}

function showScores(scores) {
  const [low, high] = scores.accuracy_interval.map(percent);
  const accuracy = [percent(scores.accuracy), `95% interval ${low} to ${high}`];
  const micro = ["Micro F1", percent(scores.micro_f1), "every label given counts alike"];
  const tiles = [
    ...(scores.multi_label ? [micro, ["All labels right", ...accuracy]] : [["Accuracy", ...accuracy]]),
    ["Macro F1", percent(scores.macro_f1), "every class counts alike"],
    ["Calibration error", scores.calibration_error.toFixed(3), "0 is perfect"],
    ["Answered", percent(scores.answered_share), `with precision ${percent(scores.answered_precision)}`],
  ];
  byId("tiles").append(...tiles.map(([name, value, hint]) =>
    element("div", { className: "card" }, element("h3", {}, name), element("strong", {}, value),
      element("p", { className: "hint" }, hint))));
}

const scoreCell = (share) => element("div", { className: "score" }, bar(share), percent(share));
const labelCell = (label, { unseen }) => element("span", {}, label,
  unseen ? element("span", { className: "unseen" }, "unseen in training") : "");

const COLUMNS = [
  { key: "label", name: "Label", show: labelCell, compare: byName },
  { key: "precision", name: "Precision", show: scoreCell },
  { key: "recall", name: "Recall", show: scoreCell },
  { key: "f1", name: "F1", show: scoreCell },
  { key: "support", name: "Texts", show: count },
  { key: "predicted", name: "Predicted", show: count },
];

function showClasses(classes) {
  let sorted = COLUMNS.find(({ key }) => key === "f1");
  let direction = 1;
  const headings = COLUMNS.map((column) => {
    const onclick = () => {
      [sorted, direction] = [column, column === sorted ? -direction : 1];
      fill();
    };
    return element("th", { scope: "col" }, element("button", { onclick }, column.name));
  });

  function fill() {
    const order = direction > 0 ? "ascending" : "descending";
    headings.forEach((heading, index) => {
      heading.ariaSort = COLUMNS[index] === sorted ? order : null;
    });
    const { key, compare = (a, b) => a - b } = sorted;
    const wanted = byId("filter").value.toLowerCase();
    const matches = classes.filter(({ label }) => label.toLowerCase().includes(wanted))
      .sort((a, b) => direction * compare(a[key], b[key]));
    byId("rows").replaceChildren(...matches.slice(0, MOST_TABLE_ROWS).map((row) => element("tr", {},
      ...COLUMNS.map((column) => element("td", {}, column.show(row[column.key], row))))));
    if (matches.length > MOST_TABLE_ROWS)
      byId("rows").append(element("tr", {}, element("td", { colSpan: COLUMNS.length },
        `${count(matches.length - MOST_TABLE_ROWS)} more; sort or filter to see them`)));
  }
  byId("columns").append(...headings);
  byId("filter").oninput = fill;
  fill();
}

// Those of a model from --method best.
function showParts(parts) {
  if (!Array.isArray(parts)) return;
  byId("parts").hidden = false;
  for (const part of parts.map(Object)) {
    const name = part.encoder ? `${part.method} on ${part.encoder}` : String(part.method);
    const shares = [part.weight, part.accuracy_alone, part.accuracy_without]
      .map((share) => (Number.isFinite(share) ? scoreCell(share) : ""));
    byId("parts").querySelector("tbody")
      .append(element("tr", {}, ...[name, ...shares].map((cell) => element("td", {}, cell))));
  }
}

function showReport(report) {
  const { model, scores } = report;
  const classes = Object.entries(scores.classes).map(([label, each]) => ({ label, ...each }))
    .sort((a, b) => byName(a.label, b.label));
  showHeading(report, classes);
  showScores(scores);
  showParts(model.parts);
  showClasses(classes);
  drawMatrix(scores, classes);
  fitMap();
  byId("training").hidden = !trainingSteps(model).length; // first, since charts fit their cards
  drawCoverage(scores, model.thresholds.answer);
  drawCalibration(scores);
  if (!byId("training").hidden) drawTraining(model);
}

showReport(JSON.parse(byId("data").textContent));
