// A sortable table that holds only the rows in view, so its cost does not follow its length.

const ROW_HEIGHT = 30; // --row in the style sheet
let tablesMade = 0;

// A column is {title, width, cell(item), key(item), number}. Sorting starts by the column at `sortBy`, if that is given.
class Table {
  constructor(container, { columns, sortBy, onChoose, empty }) {
    Object.assign(this, { columns, onChoose, items: [], current: -1, id: `table${tablesMade++}` });
    this.head = el("div.head", { role: "row" }, columns.map((column, index) =>
      el(column.number ? "div.number" : "div", { role: "columnheader" },
        column.key ? el("button", { onclick: () => this.sort(index) }, column.title) : column.title)));
    this.sheet = el("div");
    this.notice = el("p.empty", empty);
    this.view = el("div.rows", { role: "rowgroup", tabIndex: 0, onscroll: () => this.draw(), onkeydown: (event) => this.onKey(event) },
      this.sheet, this.notice);
    this.container = container;
    container.role = "grid";
    container.classList.add("table");
    container.style.setProperty("--columns", columns.map((column) => column.width).join(" "));
    container.append(this.head, this.view);
    new ResizeObserver(() => this.draw()).observe(this.view);
    if (sortBy !== undefined) this.sort(sortBy);
  }

  sort(index) {
    this.descending = index === this.sortedBy ? !this.descending : Boolean(this.columns[index].number);
    this.sortedBy = index;
    [...this.head.children].forEach((cell, i) => (cell.ariaSort = i !== index ? null : this.descending ? "descending" : "ascending"));
    this.show(this.items);
  }

  // show takes items that are small whole numbers.
  show(items) {
    this.items = items.slice();
    if (this.sortedBy !== undefined) {
      const keys = new Array(items.reduce((a, b) => Math.max(a, b), 0) + 1);
      for (const item of items) keys[item] = this.columns[this.sortedBy].key(item);
      const sign = this.descending ? -1 : 1;
      this.items.sort((a, b) => (keys[a] < keys[b] ? -sign : keys[a] > keys[b] ? sign : a - b));
    }
    this.current = -1;
    this.container.ariaRowCount = items.length + 1;
    this.notice.hidden = items.length > 0;
    this.sheet.style.height = `${items.length * ROW_HEIGHT}px`;
    this.view.scrollTop = 0;
    this.draw();
  }

  draw() {
    const first = Math.floor(this.view.scrollTop / ROW_HEIGHT);
    const inView = this.items.slice(first, first + Math.ceil(this.view.clientHeight / ROW_HEIGHT) + 1);
    this.sheet.replaceChildren(...inView.map((item, offset) => {
      const index = first + offset;
      return el("div.row", {
        id: `${this.id}-${index}`, role: "row", ariaRowIndex: index + 2, ariaSelected: String(index === this.current),
        style: { top: `${index * ROW_HEIGHT}px` }, onclick: () => this.choose(index),
      }, this.columns.map((column) => el(column.number ? "div.number" : "div", { role: "gridcell" }, column.cell(item))));
    }));
  }

  // reveal marks an item's row, if it has one, and scrolls to it.
  reveal(item) {
    if (this.items[this.current] !== item) this.current = this.items.indexOf(item);
    if (this.current >= 0) {
      const top = this.current * ROW_HEIGHT;
      this.view.scrollTop = Math.min(top, Math.max(this.view.scrollTop, top + ROW_HEIGHT - this.view.clientHeight));
    }
    this.view.setAttribute("aria-activedescendant", this.current >= 0 ? `${this.id}-${this.current}` : "");
    this.draw();
  }

  choose(index) {
    if (this.items.length === 0) return;
    this.current = Math.max(0, Math.min(index, this.items.length - 1));
    this.view.focus();
    this.reveal(this.items[this.current]);
    this.onChoose(this.items[this.current]);
  }

  onKey(event) {
    const page = Math.floor(this.view.clientHeight / ROW_HEIGHT);
    const move = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, Home: -Infinity, End: Infinity }[event.key];
    if (move) this.choose(this.current + move);
    else if (event.key === "Enter") byId("detail").focus();
    else return;
    event.preventDefault();
  }
}

const assetColumn = { title: "Asset", width: "minmax(0, 3fr)", cell: assetName, key: (asset) => asset };
const sizeColumn = (title, size) =>
  ({ title, width: "104px", number: true, key: size, cell: (asset) => (size(asset) < 0 ? el("span.quiet", "–") : bytes(size(asset))) });
const textColumn = (title, width, text) => ({ title, width, key: text, cell: (item) => el("span.quiet", { title: text(item) }, text(item)) });
const shippedSize = (asset) => (data.status[asset] === SHIPS ? data.size[asset] : -1);
