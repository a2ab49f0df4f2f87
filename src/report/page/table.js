// A sortable table that has elements only for the rows in sight, so that its length costs nothing.

const ROW_HEIGHT = 26;

// A column has a `title`, a `width` and a `value(row)`, and may be `numeric` or have a `text(row)` and a `tone(row)`.
class Table {
  constructor(container, columns, onSort, onSelect) {
    Object.assign(this, { columns, onSelect, rows: [], selected: 0 });
    this.headings = columns.map((column) =>
      element("div", { role: "columnheader", class: column.numeric ? "number" : null },
        element("button", { type: "button", onclick: () => onSort(column, this.markSorted(column)) }, column.title)));
    this.body = element("div", { role: "rowgroup" });
    this.grid = element("div",
      { role: "grid", class: "grid", tabindex: 0, onscroll: () => this.draw(), onkeydown: (event) => this.move(event) },
      element("div", { role: "row", class: "row head" }, this.headings), this.body);
    this.grid.style.setProperty("--columns", columns.map((column) => column.width).join(" "));
    container.replaceChildren(this.grid);
  }

  // Returns whether the order is now descending.
  markSorted(column) {
    const heading = this.headings[this.columns.indexOf(column)];
    const before = heading.getAttribute("aria-sort");
    const descending = before ? before === "ascending" : Boolean(column.numeric);
    for (const each of this.headings) each.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
    return descending;
  }

  show(rows) {
    this.rows = rows;
    this.grid.setAttribute("aria-rowcount", rows.length + 1);
    this.body.style.height = `${rows.length * ROW_HEIGHT}px`;
    this.select(0);
  }

  select(index) {
    this.selected = Math.max(0, Math.min(index, this.rows.length - 1));
    const top = this.selected * ROW_HEIGHT;
    this.grid.scrollTop = Math.min(top, Math.max(this.grid.scrollTop, top + 2 * ROW_HEIGHT - this.grid.clientHeight));
    this.draw();
    this.onSelect(this.rows[this.selected]);
  }

  move(event) {
    const page = Math.floor(this.grid.clientHeight / ROW_HEIGHT) - 1;
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, Home: -Infinity, End: Infinity }[event.key];
    if (step === undefined) return;
    event.preventDefault();
    this.select(this.selected + step);
  }

  draw() {
    const first = Math.max(0, Math.floor(this.grid.scrollTop / ROW_HEIGHT) - 2);
    const visible = this.rows.slice(first, first + Math.ceil(this.grid.clientHeight / ROW_HEIGHT) + 4);
    this.body.style.paddingTop = `${first * ROW_HEIGHT}px`;
    this.body.replaceChildren(...visible.map((row, offset) => this.drawRow(row, first + offset)));
    this.grid.setAttribute("aria-activedescendant", `row-${this.selected}`);
  }

  drawRow(row, index) {
    const cells = this.columns.map((column) => {
      const text = column.text?.(row) ?? (column.numeric ? withCommas(column.value(row)) : column.value(row));
      return element("div", { role: "gridcell", class: column.numeric ? "number" : column.tone?.(row), title: text }, text);
    });
    return element("div", {
      role: "row", class: "row", id: `row-${index}`, "aria-rowindex": index + 2, "aria-selected": index === this.selected,
      onclick: () => this.select(index),
    }, cells);
  }
}
