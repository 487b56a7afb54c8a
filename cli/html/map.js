// Fits the map's picture to the page: its subtitle and legend become HTML, so that the panel can
// take the room that is left. Pointing at a label shows its texts alone.

function fitMap() {
  const svg = byId("map").querySelector("svg");
  const [title, subtitle] = svg.querySelectorAll(":scope > text");
  const [legend, panel] = [svg.querySelector(".legend"), svg.querySelector(".panel")];
  const { x, y, width, height } = panel.getBBox();
  svg.setAttribute("viewBox", `${x - 1} ${y - 1} ${width + 2} ${height + 2}`);
  for (const size of ["width", "height"]) svg.removeAttribute(size);
  byId("map-facts").textContent = subtitle.textContent;
  for (const part of [title, subtitle, legend]) part.remove();

  let lit = [];
  function light(marks) {
    for (const mark of lit) mark.classList.remove("lit");
    for (const mark of (lit = marks)) mark.classList.add("lit");
    svg.classList.toggle("dimmed", lit.length > 0);
  }
  for (const entry of legend.children) {
    const cells = [...entry.querySelectorAll("text")].map((cell) => cell.textContent);
    const name = entry.querySelector("title").textContent;
    const marks = [...svg.getElementsByClassName(entry.getAttribute("class"))];
    const swatch = element("i");
    swatch.style.background = entry.querySelector("rect").getAttribute("fill");
    const row = element("li", { title: name, tabIndex: 0 },
      element("small", {}, cells.at(-3) ?? ""), swatch, element("span", {}, name),
      element("small", {}, cells.at(-1)));
    for (const handle of [row, ...marks.filter((mark) => mark.tagName === "g")]) {
      handle.onpointerenter = handle.onfocus = () => light(marks);
      handle.onpointerleave = handle.onblur = () => light([]);
    }
    byId("legend").append(row);
  }
}
