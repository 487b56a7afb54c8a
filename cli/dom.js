// What the report and the server's page share. Texts and labels enter a page only through these
// functions or textContent, so always as text and never as markup.
"use strict";

const byId = (id) => document.getElementById(id);
const percent = (share) => `${(100 * share).toFixed(1)}%`;

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function bar(share) {
  const fill = element("div");
  fill.style.width = percent(share);
  return element("div", { className: "bar" }, fill);
}
