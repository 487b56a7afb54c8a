"use strict";

const TOP_LABELS = 5;
const REASONS = {
  empty: "The text is blank.",
  unknown: "It knows none of these words.",
  unsure: "Its confidence is below the threshold of its target precision.",
};

async function ask(path, body) {
  const response = await fetch(path, body && { method: "POST", body: JSON.stringify(body) });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error ?? response.statusText);
  return reply;
}

function showPrediction(text, prediction) {
  byId("answer").textContent = (prediction.labels ?? [prediction.label]).join(", ");
  byId("verdict").textContent = prediction.abstain
    ? `The model abstains, and this is only its best guess. ${REASONS[prediction.reason]}`
    : `Confidence ${percent(prediction.confidence)}.`;
  if (prediction.truncated) byId("verdict").append(" The encoder read only the start of this text.");
  byId("top").replaceChildren(...prediction.top.map(({ label, confidence }) =>
    element("button", { value: label, onclick: () => classify(text, label) },
      element("span", {}, label), bar(confidence), element("span", {}, percent(confidence)))));
}

// Spans count bytes of UTF-8, so the text is cut as bytes.
function showWords(text, words) {
  const bytes = new TextEncoder().encode(text);
  const piece = (start, end) => new TextDecoder().decode(bytes.subarray(start, end));
  const largest = words.reduce((most, word) => Math.max(most, Math.abs(word.weight)), 1e-6);
  const spans = words.flatMap(({ weight, spans }) => spans.map((span) => [...span, weight]));
  const marked = document.createDocumentFragment();
  let done = 0;
  for (const [start, end, weight] of spans.sort((a, b) => a[0] - b[0])) {
    const className = weight < 0 ? "against" : "for";
    const mark = element("mark", { className, title: weight.toFixed(2) }, piece(start, end));
    mark.style.setProperty("--strength", Math.abs(weight) / largest);
    marked.append(piece(done, start), mark);
    done = end;
  }
  byId("words").replaceChildren(marked, piece(done));
}

function showExplanation(text, report) {
  const [{ label, words }] = report.explanations;
  for (const button of byId("top").children) button.ariaPressed = button.value === label;
  byId("question").textContent = `Why “${label}”?`;
  byId("approximate").hidden = !report.approximate;
  showWords(text, words);
}

let latest = 0; // a slow reply must not replace a newer one

async function classify(text, label) {
  const turn = ++latest;
  let problem = "";
  try {
    const [{ predictions }, report] = await Promise.all([
      ask("predict", { texts: [text], top_k: TOP_LABELS }),
      ask("explain", { text, class: label }),
    ]);
    if (turn !== latest) return;
    showPrediction(text, predictions[0]);
    showExplanation(text, report);
  } catch (error) {
    if (turn !== latest) return;
    problem = `No answer: ${error.message}`;
  }
  Object.assign(byId("problem"), { textContent: problem, hidden: !problem });
  byId("result").hidden = Boolean(problem);
}

byId("form").onsubmit = (event) => {
  event.preventDefault();
  classify(byId("text").value);
};
byId("text").onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) byId("form").requestSubmit();
};
ask("health").then(({ method, classes, multi_label }) => {
  const several = multi_label ? ", several to a text" : "";
  byId("model").textContent = `Method ${method} · ${classes} labels${several}`;
});
