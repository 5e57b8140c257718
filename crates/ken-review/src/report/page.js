"use strict";
// The page reads without this script, which adds search and the fields of each object.
// Data reaches the page only as text nodes.

const ROWS_AT_FIRST = 20;
// One for each target.
const parts = JSON.parse(document.getElementById("data").textContent);
const search = document.getElementById("search");
const dialog = document.querySelector("dialog");

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function partOf(node) {
  return parts[node.closest("article")?.dataset.part ?? 0];
}

function fieldsOf({ objects, texts, places }, index) {
  const numbers = objects[index][2];
  return Array.from({ length: numbers.length / 3 }, (_, at) => ({
    path: texts[numbers[3 * at]],
    value: texts[numbers[3 * at + 1]],
    place: places[numbers[3 * at + 2]],
  }));
}

// Search

const tables = [...document.querySelectorAll("table.rows")].map((table) => {
  const state = {
    table,
    rows: [...table.tBodies[0].rows],
    more: element("button", "more"),
    none: element("p", "none", "Nothing here matches the search."),
    isUnfolded: false,
  };
  state.more.addEventListener("click", () => {
    const next = table.querySelector(".beyond");
    state.isUnfolded = true;
    filter();
    next.tabIndex = -1;
    next.focus();
  });
  table.after(state.more, state.none);
  return state;
});

// A row among all objects is also found by its fields.
function wordsOf(state) {
  const hasFields = state.table.closest('section[id$="objects"]');
  const fields = (index) => fieldsOf(partOf(state.table), index).map(({ path, value }) => `${path} ${value}`).join(" ");
  state.words ??= state.rows.map((row, index) =>
    `${row.textContent} ${hasFields ? fields(index) : ""}`.toLowerCase());
  return state.words;
}

function filter() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  let total = 0;
  for (const state of tables) {
    let found = 0;
    state.rows.forEach((row, index) => {
      row.hidden = !words.every((word) => wordsOf(state)[index].includes(word));
      row.classList.toggle("beyond", !row.hidden && ++found > ROWS_AT_FIRST && !state.isUnfolded);
    });
    state.more.textContent = `Show all ${found.toLocaleString("en")} rows`;
    state.more.hidden = state.isUnfolded || found <= ROWS_AT_FIRST;
    state.table.hidden = found === 0;
    state.none.hidden = found > 0;
    total += found;
  }
  for (const list of document.querySelectorAll("td details:not(.tests)")) narrow(list, words);
  document.getElementById("matches").textContent =
    words.length ? `${total.toLocaleString("en")} ${total === 1 ? "row matches" : "rows match"}` : "";
}

// Opens a folded list at the lines that match, if it has any.
function narrow(list, words) {
  const [summary, ...lines] = list.children;
  const matching = new Set(lines.filter((line) =>
    words.length > 0 && words.every((word) => line.textContent.toLowerCase().includes(word))));
  for (const line of lines) line.hidden = matching.size > 0 && !matching.has(line);
  list.open = matching.size > 0;
  summary.textContent =
    `and ${lines.length.toLocaleString("en")} more${list.open ? ", with these matches:" : ""}`;
}

search.addEventListener("input", filter);
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== search && !dialog.open) {
    event.preventDefault();
    search.select();
    search.focus();
  }
});

// The fields of an object

function fieldRow({ path, value, place: [where, line] }) {
  const source = where ? element("button", "source", where) : element("span", "aside", "Not known");
  const steps = path.split(/(?=[.[])/).flatMap((step) => [step, element("wbr", "")]);
  const cells = [element("code", "", ...steps), value, source].map((content) => element("td", "", content));
  const row = element("tr", "", ...cells);
  if (!where) return row;
  const withheld = "This line is not shown, in case it holds a secret.";
  const cell = element("td", "", line === null ? element("span", "aside", withheld) : element("pre", "", line));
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

// Opens the object that an address such as `#o12` or `#t3-o12` stands for, if there is one.
function openObject(hash, path) {
  const [, position = 0, index] = /^#(?:t(\d+)-)?o(\d+)$/.exec(hash) ?? [];
  if (!parts[position]?.objects[index]) return;
  const [name, kind] = parts[position].objects[index];
  const fields = fieldsOf(parts[position], index);
  const rows = fields.map(fieldRow);
  const body = document.getElementById("fields");
  document.getElementById("object-name").replaceChildren(name, " ", element("span", "aside", kind));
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

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-field]");
  if (!link) return;
  event.preventDefault();
  openObject(link.hash, link.dataset.field);
});
document.getElementById("close").addEventListener("click", () => dialog.close());

// The picture: a box under the pointer or in focus shows only its own arrows.

for (const box of document.querySelectorAll(".box")) {
  const light = (isLit) => () => {
    for (const arrow of box.closest("svg").getElementsByClassName(box.dataset.arrows)) arrow.classList.toggle("lit", isLit);
  };
  for (const type of ["pointerenter", "focus"]) box.addEventListener(type, light(true));
  for (const type of ["pointerleave", "blur"]) box.addEventListener(type, light(false));
}

// Paper has no way to unfold a list.

let folded = [];
addEventListener("beforeprint", () => {
  folded = [...document.querySelectorAll("details:not([open])")];
  for (const list of folded) list.open = true;
});
addEventListener("afterprint", () => {
  for (const list of folded) list.open = false;
});

for (const part of document.querySelectorAll(".interactive")) part.hidden = false;
filter();
openObject(location.hash, "");
