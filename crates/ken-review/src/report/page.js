"use strict";
// The page reads without this script, which adds the fields of each object and the export. search.js follows it.
// Data reaches the page only as text nodes.

const dialog = document.querySelector("dialog");
let parsedParts;

// The data of each target. It is large, and so is parsed on first use.
function parts() {
  parsedParts ??= JSON.parse(document.getElementById("data").textContent);
  return parsedParts;
}

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function fieldsOf({ objects, texts, places }, index) {
  const numbers = objects[index][2];
  return Array.from({ length: numbers.length / 3 }, (_, at) => ({
    path: texts[numbers[3 * at]],
    value: texts[numbers[3 * at + 1]],
    place: places[numbers[3 * at + 2]],
  }));
}

// The fields of an object

function fieldRow({ path, value, place: [where, line, way] }) {
  const source = where ? element("button", "source", where) : element("span", "aside", "Not known");
  const steps = path.split(/(?=[.[])/).flatMap((step) => [step, element("wbr", "")]);
  const cells = [element("code", "", ...steps), value, source].map((content) => element("td", "", content));
  const row = element("tr", "", ...cells);
  if (!where) return row;
  const withheld = "This line is not shown, in case it holds a secret.";
  const cell = element("td", "", line === null ? element("span", "aside", withheld) : element("pre", "", line));
  if (way) cell.append(element("div", "aside", way));
  cell.colSpan = cells.length;
  const excerpt = element("tr", "excerpt", cell);
  source.ariaExpanded = "false";
  source.addEventListener("click", () => {
    if (excerpt.isConnected) excerpt.remove();
    else row.after(excerpt);
    source.ariaExpanded = String(excerpt.isConnected);
  });
  return row;
}

// The positions of the fields at or below `path`, or else below the nearest part of it that exists.
function positionsAt(fields, path) {
  const isBelow = (field) => field.path.startsWith(path) && /^($|[.[])/.test(field.path.slice(path.length));
  const found = fields.flatMap((field, at) => (isBelow(field) ? [at] : []));
  const cut = Math.max(path.lastIndexOf("."), path.lastIndexOf("["));
  return found.length > 0 || cut <= 0 ? found : positionsAt(fields, path.slice(0, cut));
}

// A change names list items by a key, as in `containers[name=web]`, and fields name them by position.
function withPositions(fields, path) {
  const [step, list, key, value] = /^(.*?)\[(\w+)=([^\],]*)[^\]]*\]/.exec(path) ?? [];
  if (!step) return path;
  const isItem = (field) => field.value === value && field.path.startsWith(list) &&
    field.path.slice(list.length).replace(/^\[\d+\]/, "") === `.${key}`;
  const item = fields.find(isItem)?.path.slice(0, -key.length - 1);
  return item ? withPositions(fields, item + path.slice(step.length)) : list;
}

// Opens the object that an address such as `#o12` or `#t3-o12` stands for. Any other address closes the panel.
function openObject(hash, path) {
  const [, position = 0, index] = /^#(?:t(\d+)-)?o(\d+)$/.exec(hash) ?? [];
  const part = index && parts()[position];
  if (!part?.objects[index]) return dialog.close();
  const [name, kind] = part.objects[index];
  const fields = fieldsOf(part, index);
  const rows = fields.map(fieldRow);
  const body = document.getElementById("fields");
  document.getElementById("object-name").replaceChildren(name, " ", element("span", "aside", part.texts[kind]));
  body.replaceChildren();
  for (const row of rows) body.append(row);
  dialog.showModal();
  const chosen = positionsAt(fields, withPositions(fields, path || "metadata.name")).map((at) => rows[at]);
  for (const row of chosen) row.classList.add("chosen");
  const source = chosen[0]?.querySelector("button");
  source?.click();
  source?.focus();
  chosen[0]?.scrollIntoView({ block: "center" });
}

// The panel has an entry in the history, so that Back closes it.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-field]");
  if (!link) return;
  event.preventDefault();
  history.pushState({ field: link.dataset.field }, "", link.hash);
  openObject(link.hash, link.dataset.field);
});
addEventListener("popstate", () => openObject(location.hash, history.state?.field));
dialog.addEventListener("close", () => {
  if (history.state && !dialog.open) history.back();
});
document.getElementById("close").addEventListener("click", () => dialog.close());
// A click on the backdrop has the dialog as its target.
dialog.addEventListener("click", ({ target, clientX, clientY }) => {
  const { left, right, top, bottom } = dialog.getBoundingClientRect();
  const isInside = clientX >= left && clientX <= right && clientY >= top && clientY <= bottom;
  if (target === dialog && !isInside) dialog.close();
});

// The picture: a box under the pointer or in focus shows only its own arrows.

for (const box of document.querySelectorAll(".box")) {
  const light = (isLit) => () => {
    for (const arrow of box.closest("svg").getElementsByClassName(box.dataset.arrows)) arrow.classList.toggle("lit", isLit);
  };
  for (const type of ["pointerenter", "focus"]) box.addEventListener(type, light(true));
  for (const type of ["pointerleave", "blur"]) box.addEventListener(type, light(false));
}

// The export

function saveFindings() {
  const { head, cells, rows } = JSON.parse(document.getElementById("findings").textContent);
  const lines = rows.map((row) => `${row.map((number) => cells[number]).join(",")}\r\n`);
  const file = new Blob([head, ...lines], { type: "text/csv" });
  Object.assign(element("a", ""), { href: URL.createObjectURL(file), download: "findings.csv" }).click();
}

for (const button of document.querySelectorAll(".export")) button.addEventListener("click", saveFindings);

for (const part of document.querySelectorAll(".interactive")) part.hidden = false;
openObject(location.hash, history.state?.field);
