// Search, folding and printing: all that decides what is on view.
//
// Each table keeps its rows as markup, which ken has escaped, and builds only those that are to be seen. What lies beyond
// the first rows of a table or the first lines of a list arrives as the text of a `noscript` element.

const ROWS_AT_FIRST = 20;
const LINES_AT_FIRST = 50;
const MOST_FIELDS = 3;
// What else a word finds, as configurations spell it.
const SYNONYMS = new Map([["database", String.raw`(?<![a-z0-9])db(?![a-z0-9])|postgres|mysql|mariadb|mongo`]]);

const search = document.getElementById("search");
// A pattern for each word of the search.
let words = [];
let isPrinting = false;

const counted = (count, one, many) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
const hasAll = (text, patterns = words) => patterns.every((pattern) => pattern.test(text));
const hasAny = (text) => words.some((pattern) => pattern.test(text));

function parse(markup) {
  const template = document.createElement("template");
  template.innerHTML = markup.replace(/<\/?noscript>/g, "");
  return template.content;
}

function textOf(markup) {
  const entities = { amp: "&", lt: "<", gt: ">", quot: '"', nbsp: " " };
  return markup.replace(/<summary>and [\d,]+ more|<[^>]*>/g, "").replace(/&(\w+);/g, (_, name) => entities[name]);
}

// Marks the hits below `root`, and lets a long name break between its parts. Folded lists are left for later.
function decorate(root) {
  const hits = words.length > 0 && new RegExp(`(${words.map((word) => word.source).join("|")})`, "i");
  const breakable = (text) => text.split(/(?<=[/.:@_])(?=\w)/).flatMap((part) => [element("wbr", ""), part]).slice(1);
  const skipped = "details.more:not([open]) > :not(summary), details.more > summary, noscript, svg, mark, [hidden]";
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT, (node) => {
    if (node instanceof Text) return NodeFilter.FILTER_ACCEPT;
    return node.matches(skipped) ? NodeFilter.FILTER_REJECT : NodeFilter.FILTER_SKIP;
  });
  const nodes = [];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  for (const node of nodes) {
    const isLong = /\S{25}/.test(node.data);
    const pieces = hits ? node.data.split(hits) : [node.data];
    if (pieces.length === 1 && !isLong) continue;
    node.replaceWith(...pieces.flatMap((piece, position) => {
      const content = isLong ? breakable(piece) : [piece];
      return position % 2 === 1 ? [element("mark", "", ...content)] : content;
    }));
  }
}

// Tables

class Table {
  isUnfolded = false;
  #first;
  #rows;
  #texts;

  constructor(table) {
    this.table = table;
    this.#first = table.tBodies[0].cloneNode(true);
    this.rest = table.nextElementSibling?.localName === "noscript" ? table.nextElementSibling : null;
    this.button = element("button", "unfold");
    this.button.addEventListener("click", () => {
      this.isUnfolded = true;
      this.render();
      goTo(table.tBodies[0].rows[ROWS_AT_FIRST]);
    });
    table.after(this.button);
    // On a phone, each cell stands below its heading.
    [...table.rows[0].cells].forEach((cell, column) => table.style.setProperty(`--c${column + 1}`, `"${CSS.escape(cell.textContent)}"`));
    // The position of its target, if it lists all objects.
    this.target = table.closest('section[id$="objects"]') && (table.closest("article")?.dataset.part ?? "0");
    this.#offer(Number(table.dataset.count));
    decorate(table);
  }

  get rows() {
    this.#rows ??= (this.#first.innerHTML + (this.rest?.textContent.split("<tbody>")[1] ?? "")).match(/<tr>.*?<\/tr>/gs);
    return this.#rows;
  }

  // A row among all objects is also found by its fields.
  get texts() {
    const fields = (index) => this.#fields(index).map(({ path, value }) => `${path} ${value}`).join(" ");
    this.#texts ??= this.rows.map((row, index) => `${textOf(row)} ${fields(index)}`);
    return this.#texts;
  }

  // Returns how many rows match.
  render() {
    const found = [...this.rows.keys()].filter((index) => words.length === 0 || hasAll(this.texts[index]));
    const shown = this.isUnfolded || isPrinting ? found : found.slice(0, ROWS_AT_FIRST);
    const rows = parse(shown.map((index) => this.rows[index]).join(""));
    [...rows.children].forEach((row, position) => {
      if (words.length > 0 && this.target) this.#addMatchingFields(row, shown[position]);
      for (const list of row.querySelectorAll("details")) unfold(list, row);
    });
    decorate(rows);
    this.table.tBodies[0].replaceChildren(rows);
    this.table.hidden = found.length === 0;
    this.#offer(found.length);
    return found.length;
  }

  #offer(count) {
    this.button.textContent = `Show all ${counted(count, "row", "rows")}`;
    this.button.hidden = this.isUnfolded || count <= ROWS_AT_FIRST;
  }

  #fields(index) {
    return this.target ? fieldsOf(parts()[this.target], index) : [];
  }

  // Shows why a row is there, if its own text does not.
  #addMatchingFields(row, index) {
    const missing = words.filter((word) => !word.test(row.textContent));
    const fields = this.#fields(index).filter(({ path, value }) => missing.some((word) => word.test(`${path} ${value}`)));
    for (const { path, value } of fields.slice(0, MOST_FIELDS)) {
      const link = Object.assign(element("a", "", path), { href: row.querySelector("a").hash });
      link.dataset.field = path;
      const line = value.split("\n").find(hasAny) ?? value.split("\n")[0];
      row.lastElementChild.append(element("div", "field", link, `: ${line}`));
    }
    if (fields.length > MOST_FIELDS) row.lastElementChild.append(element("div", "aside", `and ${fields.length - MOST_FIELDS} more`));
  }
}

// Opens a folded list for a search or for paper. Its summary always counts all of its lines.
function unfold(list, row) {
  list.open = isPrinting || hasAny(list.textContent);
  if (words.length === 0 || !list.classList.contains("more")) return;
  const [summary, ...lines] = list.children;
  // A search for a secret is to show all its users. One for a program is to show that program among hundreds.
  const isAboutRow = hasAll(row.cells[0].textContent) && !row.cells[0].contains(list);
  const outside = [...row.cells].filter((cell) => !cell.contains(list)).map((cell) => cell.textContent).join(" ");
  const missing = words.filter((word) => !word.test(outside));
  const matching = lines.filter(({ textContent }) => hasAny(textContent) && hasAll(textContent, missing));
  const wanted = isAboutRow || matching.length === 0 ? lines : matching;
  list.open = isPrinting || isAboutRow || matching.length > 0;
  if (!list.open) return;
  if (wanted.length < lines.length) summary.append(`, of which ${counted(wanted.length, "matches", "match")}`);
  const shown = new Set(isPrinting ? wanted : wanted.slice(0, LINES_AT_FIRST));
  if (shown.size === lines.length) return;
  for (const line of lines) line.hidden = !shown.has(line);
  const button = element("button", "unfold", `Show all ${lines.length.toLocaleString("en")}`);
  button.addEventListener("click", () => {
    const revealed = lines.filter((line) => line.hidden);
    for (const line of revealed) line.hidden = false;
    revealed.forEach(decorate);
    button.remove();
    goTo(revealed[0]);
  });
  list.append(button);
}

// A list that the reader opens gets its lines now.
document.addEventListener("click", ({ target }) => {
  const list = target.closest("summary")?.parentElement;
  const rest = list?.querySelector(":scope > noscript");
  rest?.replaceWith(parse(rest.textContent));
  if (list?.open === false) [...list.children].slice(1).filter((line) => !line.hidden).forEach(decorate);
});

const tables = new Map([...document.querySelectorAll("table.rows")].map((table) => [table, new Table(table)]));

// Sections

// Each piece of prose as it was before any search.
const originals = new Map();

// Returns 1 if it matches.
function renderProse(piece) {
  if (!originals.has(piece)) originals.set(piece, piece.cloneNode(true));
  piece.replaceChildren(...originals.get(piece).cloneNode(true).childNodes);
  const isHit = hasAll(piece.textContent);
  // What qualifies a section stays for as long as the section does.
  piece.hidden = !isHit && !piece.matches(".caveat");
  for (const list of piece.querySelectorAll("details")) list.open = isPrinting || hasAny(list.textContent);
  decorate(piece);
  return Number(isHit);
}

// Returns 1 if a box matches.
function renderPicture(figure) {
  for (const box of figure.querySelectorAll(".box")) {
    box.classList.toggle("hit", words.length > 0 && hasAll(box.querySelector("title").textContent));
  }
  figure.hidden = words.length > 0 && !figure.querySelector(".hit");
  return Number(!figure.hidden);
}

// Returns how many of its parts match.
function renderBlock(block) {
  if (tables.has(block)) return tables.get(block).render();
  if (block.matches("figure")) return renderPicture(block);
  if (block.matches("ul")) return [...block.children].reduce((sum, item) => sum + renderProse(item), 0);
  return block.matches("p:not(.lead)") ? renderProse(block) : 0;
}

// A heading and an introduction go with the blocks that follow them, so this works backwards.
function renderSection(section) {
  let total = 0;
  let belowHeading = 0;
  for (const block of [...section.children].reverse()) {
    const found = renderBlock(block);
    total += found;
    belowHeading += found;
    if (block.matches("h3, p.lead:not(h2 + p)")) block.hidden = belowHeading === 0;
    if (block.matches("h3")) belowHeading = 0;
  }
  section.hidden = total === 0;
  return total;
}

function render() {
  const total = [...document.querySelectorAll("section")].reduce((sum, section) => sum + renderSection(section), 0);
  const isSearching = words.length > 0;
  for (const article of document.querySelectorAll("article")) article.hidden = !article.querySelector("section:not([hidden])");
  for (const summary of document.querySelectorAll("nav")) summary.hidden = isSearching;
  document.getElementById("matches").textContent = isSearching ? counted(total, "match", "matches") : "";
  const extract = document.getElementById("extract");
  extract.hidden = !isSearching;
  extract.textContent = total === 0
    ? `Nothing in this report matches “${search.value.trim()}”.`
    : `This is not the whole report. It shows only what matches “${search.value.trim()}”.`;
}

// The search box

function patternOf(word) {
  const literal = word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return new RegExp(SYNONYMS.has(word) ? `${literal}|${SYNONYMS.get(word)}` : literal, "i");
}

function readSearch() {
  words = search.value.toLowerCase().split(/\s+/).filter(Boolean).map(patternOf);
  for (const table of tables.values()) table.isUnfolded = false;
  render();
}

function goTo(place) {
  document.querySelector(".current")?.classList.remove("current");
  place.classList.add("current");
  place.tabIndex = -1;
  place.focus({ preventScroll: true });
  place.scrollIntoView({ block: "center" });
}

function goToHit(step) {
  const marks = [...document.querySelectorAll("main mark")].filter((mark) => mark.checkVisibility());
  const hits = [...new Set(marks.map((mark) => mark.closest("details.more > div, tr, li, p")))];
  const position = hits.indexOf(document.querySelector(".current"));
  if (hits.length > 0) goTo(hits.at(position < 0 ? Math.min(step, 0) : (position + step) % hits.length));
}

search.addEventListener("input", () => {
  readSearch();
  const top = document.querySelector("header").offsetHeight;
  if (scrollY > top) scrollTo(0, top);
});
document.addEventListener("keydown", (event) => {
  const isAtSearch = event.target === search;
  if (event.key === "Enter" && (isAtSearch || event.target.matches(".current"))) {
    event.preventDefault();
    goToHit(event.shiftKey ? -1 : 1);
  } else if (event.key === "/" && !isAtSearch && !dialog.open) {
    event.preventDefault();
    search.select();
    search.focus();
  }
});
// A link to a part of the page ends the search, which may have hidden that part.
document.addEventListener("click", ({ target }) => {
  if (words.length === 0 || !target.closest('a[href^="#"]:not([data-field])')) return;
  search.value = "";
  readSearch();
});

// Paper has no way to unfold anything.
function setPrinting(isOn) {
  if (isPrinting === isOn) return;
  isPrinting = isOn;
  render();
}

addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));

// A browser may keep the search across a reload.
if (search.value) readSearch();
