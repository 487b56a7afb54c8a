// The three curves, drawn as SVG.

const count = (number) => number.toLocaleString("en");
const texts = (number) => `${count(number)} text${number === 1 ? "" : "s"}`;
const rounded = (number) => String(Number(number.toPrecision(3)));
const asPercent = (share) => `${rounded(100 * share)}%`;

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function showTip(event, message) {
  const tip = Object.assign(byId("tip"), { textContent: message, hidden: !message });
  const room = document.documentElement.clientWidth - tip.offsetWidth - 8;
  tip.style.left = `${Math.min(event.clientX + 14, room)}px`;
  tip.style.top = `${event.clientY - tip.offsetHeight - 10}px`;
}

// An axis that covers the values and has ticks at round numbers. `place` maps it onto [0, 1].
function axisOver(values, format, title) {
  let [low, high] = [Math.min(...values), Math.max(...values)];
  if (low === high) [low, high] = low > 0 ? [low / 2, high] : [low, low + 1];
  const unit = 10 ** Math.floor(Math.log10((high - low) / 5));
  const step = unit * [1, 2, 5, 10].find((times) => (high - low) / (unit * times) <= 6);
  const [first, last] = [Math.floor(low / step + 1e-9), Math.ceil(high / step - 1e-9)];
  const ticks = Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step);
  return { ticks, format, title, place: (value) => (value / step - first) / (last - first) };
}

// Points are {x, y}, with a `tip` if the pointer is to find them.
class Chart {
  constructor(card, xAxis, yAxis, rightAxis) {
    const width = Math.max(card.clientWidth - 48, 280);
    [this.left, this.right, this.top, this.bottom] = [54, width - (rightAxis ? 36 : 12), 8, 218];
    Object.assign(this, { xAxis, yAxis });
    const label = card.querySelector("h2").textContent;
    this.svg = shape("svg", { viewBox: `0 0 ${width} 260`, role: "img", "aria-label": label });
    card.append(this.svg);
    for (const tick of yAxis.ticks) {
      const y = this.y(tick);
      this.add("line", { class: "grid", x1: this.left, x2: this.right, y1: y, y2: y });
      this.write(yAxis.format(tick), this.left - 6, y + 4, "end");
    }
    for (const tick of rightAxis?.ticks ?? [])
      this.write(rightAxis.format(tick), this.right + 6, this.y(tick, rightAxis) + 4, "start");
    for (const tick of xAxis.ticks) this.write(xAxis.format(tick), this.x(tick), this.bottom + 18);
    this.write(xAxis.title, (this.left + this.right) / 2, this.bottom + 38);
    this.write(yAxis.title, -(this.top + this.bottom) / 2, 6).setAttribute("transform", "rotate(-90)");
  }

  x(value) {
    return this.left + (this.right - this.left) * this.xAxis.place(value);
  }

  y(value, axis = this.yAxis) {
    return this.bottom - (this.bottom - this.top) * axis.place(value);
  }

  add(tag, attributes, ...children) {
    return this.svg.appendChild(shape(tag, attributes, ...children));
  }

  write(text, x, y, anchor = "middle") {
    return this.add("text", { x, y, "text-anchor": anchor }, text);
  }

  line(points, style, axis) {
    const corners = points.map(({ x, y }) => `${this.x(x)},${this.y(y, axis)}`).join(" ");
    return this.add("polyline", { class: style, points: corners });
  }

  shadeUnder(points) {
    const y = this.yAxis.ticks[0];
    this.line([{ x: points[0].x, y }, ...points, { x: points.at(-1).x, y }], "area");
  }

  dot({ x, y }, r, style = "dot") {
    return this.add("circle", { class: style, cx: this.x(x), cy: this.y(y), r });
  }

  // Marks the point nearest the pointer, and shows its tip.
  follow(points) {
    let mark;
    this.svg.onpointermove = (event) => {
      const toChart = this.svg.getScreenCTM().inverse();
      const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(toChart);
      const gap = (point) => Math.abs(this.x(point.x) - at.x);
      const nearest = points.reduce((best, point) => (gap(point) < gap(best) ? point : best));
      mark?.remove();
      mark = this.dot(nearest, 5);
      showTip(event, nearest.tip);
    };
    this.svg.onpointerleave = (event) => {
      mark?.remove();
      showTip(event, "");
    };
  }
}

function drawCoverage(scores, threshold) {
  const points = scores.details.coverage.map((point) => ({
    x: point.texts / scores.documents,
    y: point.precision,
    passes: point.confidence >= threshold,
    tip: `From confidence ${point.confidence.toFixed(3)}: ${texts(point.texts)}\n` +
      `${percent(point.precision)} right`,
  }));
  const chart = new Chart(byId("coverage"), axisOver([0, 1], asPercent, "texts answered"),
    axisOver([...points.map(({ y }) => y), 0.99, 1], asPercent, "precision"));
  chart.shadeUnder(points);
  chart.line(points, "curve");
  chart.dot(points.at(-1), 4);
  const stop = points.findLast(({ passes }) => passes);
  if (threshold > 0 && stop) {
    chart.line([{ x: stop.x, y: chart.yAxis.ticks[0] }, stop], "guide");
    chart.dot(stop, 5, "dot second");
    const [shift, anchor] = stop.x > 0.5 ? [-6, "end"] : [6, "start"];
    chart.write("the model's threshold", chart.x(stop.x) + shift, chart.bottom - 8, anchor);
  }
  chart.follow(points);
}

const FEWEST_IN_BIN = 20; // with fewer texts a bin is mostly noise, and the line passes it by

function drawCalibration(scores) {
  const points = scores.details.calibration.map((bin) => ({
    x: bin.confidence,
    y: bin.precision,
    share: bin.texts / scores.documents,
    sparse: bin.texts < FEWEST_IN_BIN,
    tip: `${texts(bin.texts)} of mean confidence ${percent(bin.confidence)}\n` +
      `${percent(bin.precision)} right`,
  }));
  const chart = new Chart(byId("calibration"), axisOver([0, 1], asPercent, "confidence"),
    axisOver([0, 1], asPercent, "right"));
  chart.line([{ x: 0, y: 0 }, { x: 1, y: 1 }], "guide");
  chart.line(points.filter(({ sparse }) => !sparse), "curve");
  for (const point of points)
    chart.dot(point, 3 + 9 * Math.sqrt(point.share), point.sparse ? "dot sparse" : "dot");
  chart.follow(points);
}

// A model's description may come from a stranger, so only numbers are believed.
function trainingSteps(model) {
  const steps = Array.isArray(model.training_curve) ? model.training_curve : [];
  return steps.filter((step) => Number.isFinite(step?.step) && Number.isFinite(step.accuracy));
}

function drawTraining(model) {
  const steps = trainingSteps(model);
  const unit = String(model.training_curve_axis ?? "step");
  const losses = steps.filter(({ loss }) => Number.isFinite(loss))
    .map(({ step, loss }) => ({ x: step, y: loss }));
  const points = steps.map(({ step, accuracy, loss }) => ({
    x: step,
    y: accuracy,
    tip: `${unit} ${step}: ${percent(accuracy)}` +
      (Number.isFinite(loss) ? `\nloss ${rounded(loss)}` : ""),
  }));
  const lossAxis = losses.length ? axisOver([0, ...losses.map(({ y }) => y)], rounded) : null;
  const whole = points.every(({ x }) => Number.isInteger(x));
  const stepName = (step) => (whole && step % 1 ? "" : count(step));
  const chart = new Chart(byId("training"), axisOver(points.map(({ x }) => x), stepName, unit),
    axisOver(points.map(({ y }) => y), asPercent, "held-out score"), lossAxis);
  byId("loss").hidden = !lossAxis;
  if (lossAxis) chart.line(losses, "curve second", lossAxis);
  chart.line(points, "curve");
  if (points.length <= 30) for (const point of points) chart.dot(point, 4);
  chart.follow(points);
}
