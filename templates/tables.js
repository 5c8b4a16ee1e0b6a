// A table that filters, sorts and opens its rows. Only a page of them is laid out at a time, which
// keeps many thousands quick.

const PAGE_ROWS = 100;
/** A shorter table is read at a glance. */
const FEWEST_TO_FILTER = 12;
/** Text longer than this may be wrapped. */
const LONGEST_WORD = 24;

class RowsView {
  constructor(container, { columns, label, rows }) {
    Object.assign(this, { container, columns, label, rows });
    this.order = rows.map((_, row) => row);
    this.limit = PAGE_ROWS;
    this.opened = new Set();
    this.category = columns.findIndex(column => column.is_category);
    this.chosen = null;
    this.pinned = null;
    // Remarks read best under the label that they are about.
    this.remarks = label == null ? -1 : columns.findIndex(column => column.heading === "remarks");
    this.inRows = [...columns.keys()].filter(index => columns[index].shown !== "on_click" && index !== this.remarks);
    this.canOpen = columns.some((column, index) => column.shown !== "always" || rows.some(row => isChart(row[index])));

    this.search = html("input", { type: "search", placeholder: "Filter by words", "aria-label": "Filter", input: () => this.narrow() });
    this.count = html("span", { class: "faint count", role: "status" });
    this.headings = this.inRows.map(index => this.heading(index));
    this.body = html("tbody");
    this.table = html("table", { class: "live" }, html("thead", {}, html("tr", {}, this.headings)), this.body);
    this.more = html("button", { type: "button", class: "more", click: () => this.showMore() }, "Show more");
    const controls = html("div", { class: "controls" }, this.search, this.categoryButtons(), this.count);
    controls.hidden = rows.length < FEWEST_TO_FILTER;
    this.frame = html("div", { class: "frame" }, this.table);
    container.replaceChildren(controls, this.frame, this.more, this.legend());
    this.draw();
    whenSized(container, () => this.fit());
  }

  heading(index) {
    const { heading, help, is_numeric } = this.columns[index];
    const sorts = this.rows.some(row => textOf(row[index]));
    const content = sorts ? html("button", { type: "button", click: () => this.sortBy(index) }, heading) : heading;
    return html("th", { class: is_numeric ? "number" : sorts ? null : "picture", title: help || null }, content);
  }

  categoryButtons() {
    const counts = new Map();
    for (const row of this.category < 0 ? [] : this.rows) {
      const word = textOf(row[this.category]);
      if (word) counts.set(word, (counts.get(word) ?? 0) + 1);
    }
    const buttons = [...counts].map(([word, count]) => {
      const button = html("button", { type: "button", class: `chip ${TONES.get(word) ?? "calm"}`, "aria-pressed": false }, `${count} ${word}`);
      button.onclick = () => {
        this.chosen = this.chosen === word ? null : word;
        for (const other of buttons) other.ariaPressed = other === button && this.chosen !== null;
        this.narrow();
      };
      return button;
    });
    return buttons.length > 1 ? buttons : [];
  }

  legend() {
    const terms = this.columns.filter(column => column.help)
      .map(({ heading, help }) => html("div", {}, html("dt", {}, heading), html("dd", {}, help)));
    const legend = html("details", { class: "legend" }, html("summary", {}, "What the columns mean"), html("dl", {}, terms));
    legend.hidden = !terms.length;
    return legend;
  }

  labelOf(row) {
    return textOf(this.rows[row][this.label ?? 0]);
  }

  /** Opens a row that a chart points at. One that is not on the page goes to its top. */
  reveal(row) {
    this.pinned = this.matching().slice(0, this.limit).includes(row) ? null : row;
    this.opened.add(row);
    this.draw();
    const line = this.body.querySelector(`[data-row="${row}"]`);
    line.scrollIntoView({ block: "center" });
    line.focus({ preventScroll: true });
  }

  narrow() {
    [this.limit, this.pinned] = [PAGE_ROWS, null];
    this.draw();
  }

  showMore() {
    this.limit += 4 * PAGE_ROWS;
    this.draw();
  }

  sortBy(index) {
    const [heading, { is_numeric }] = [this.headings[this.inRows.indexOf(index)], this.columns[index]];
    const sign = (heading.ariaSort ? heading.ariaSort === "ascending" : is_numeric) ? -1 : 1;
    for (const other of this.headings) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const keys = this.rows.map(({ [index]: cell }) => (is_numeric ? (Array.isArray(cell) ? cell[0] : null) : textOf(cell) || null));
    const compare = is_numeric ? (a, b) => a - b : new Intl.Collator(undefined, { numeric: true }).compare;
    // Empty cells come last either way.
    this.order.sort((a, b) => (keys[a] === null) - (keys[b] === null) || sign * compare(keys[a], keys[b]));
    this.narrow();
  }

  matching() {
    const words = this.search.value.toLowerCase().split(/\s+/).filter(Boolean);
    if (words.length) this.texts ??= this.rows.map(row => row.map(textOf).join(" ").toLowerCase());
    return this.order.filter(row =>
      (this.chosen === null || this.rows[row][this.category] === this.chosen) && words.every(word => this.texts[row].includes(word)));
  }

  draw() {
    const matching = this.matching();
    const shown = matching.slice(0, this.limit);
    const lines = (this.pinned === null ? shown : [this.pinned, ...shown.filter(row => row !== this.pinned)]).map(row => this.line(row));
    this.body.replaceChildren(...lines);
    this.more.hidden = matching.length <= this.limit;
    this.count.textContent = `${shown.length} of ${matching.length} rows${this.canOpen ? "; click one for more" : ""}`;
    this.fit();
    for (const line of lines) if (this.opened.has(Number(line.dataset.row))) this.open(line);
  }

  /** Leaves out minor columns, the last first, until the rest fit. A phone has only the main ones. */
  fit() {
    const isPhone = matchMedia("(max-width: 640px)").matches;
    const setHidden = (place, hidden) => {
      for (const line of this.table.rows) if (!line.classList.contains("opened")) line.cells[place].hidden = hidden;
    };
    const minor = [...this.inRows.keys()].filter(place => this.columns[this.inRows[place]].shown === "if_room");
    const overflows = () => this.table.offsetWidth > this.container.clientWidth + 1;
    for (const place of minor) setHidden(place, isPhone);
    while (minor.length && overflows()) setHidden(minor.pop(), true);
    this.frame.classList.toggle("scrolls", overflows());
  }

  line(row) {
    const cells = this.rows[row];
    const line = html("tr", { "data-row": row }, this.inRows.map(index => this.cell(cells, index)));
    if (!this.canOpen) return line;
    const toggle = () => {
      if (this.opened.delete(row)) {
        line.nextSibling.remove();
        line.ariaExpanded = false;
      } else {
        this.opened.add(row);
        this.open(line);
      }
    };
    return filled(line, {
      tabindex: 0,
      "aria-expanded": false,
      // Selecting an id to copy it is no click.
      click: () => (getSelection().isCollapsed || !line.contains(getSelection().anchorNode)) && toggle(),
      keydown: event => event.key === "Enter" && toggle(),
    }, []);
  }

  cell(cells, index) {
    const [cell, { heading, is_numeric }] = [cells[index], this.columns[index]];
    const text = textOf(cell);
    if (isChart(cell)) return html("td", { class: "picture" }, smallChart(cell, cell.interval && TONES.get(cells[this.category])));
    if (index === this.label) {
      const remarks = textOf(cells[this.remarks] ?? null);
      return html("td", { class: "label" }, text, remarks ? html("div", { class: "faint" }, remarks) : null);
    }
    if (TONES.has(text)) return html("td", {}, html("span", { class: `chip ${TONES.get(text)}` }, text));
    const style = is_numeric ? "number" : heading === "id" ? "id" : text.length > LONGEST_WORD ? "prose" : null;
    return html("td", { class: style, "data-heading": heading }, text || null);
  }

  /** Shows below a line all that it has no room for. */
  open(line) {
    const cells = this.rows[line.dataset.row];
    const [facts, plots] = [html("dl", { class: "facts" }), html("div", { class: "plots" })];
    const content = html("td", { colspan: this.inRows.length }, facts, plots);
    line.after(html("tr", { class: "opened" }, content));
    line.ariaExpanded = true;
    this.columns.forEach(({ heading, shown }, index) => {
      const text = textOf(cells[index]);
      if (text && shown !== "always") facts.append(html("div", {}, html("dt", {}, heading), html("dd", {}, text)));
      const plot = isChart(cells[index]) && plotOfCell(cells[index], heading || " ");
      if (plot) addPlot(plots, plot, 230);
    });
  }
}
