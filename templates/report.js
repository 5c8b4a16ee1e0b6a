// Only a page of rows is laid out at a time, which keeps a table of many thousands quick.
for (const section of document.querySelectorAll("section")) {
  const [body, more, input, count] = ["tbody", ".more", "input", ".controls span"].map(s => section.querySelector(s));
  const page = Number(section.dataset.page);
  const rows = [...body.rows].map(row => ({ row, text: [...row.cells].map(cell => cell.textContent).join(" ").toLowerCase() }));
  let limit = page;

  const draw = () => {
    const words = input.value.toLowerCase().split(/\s+/);
    const matching = rows.filter(({ text }) => words.every(word => text.includes(word)));
    const shown = matching.slice(0, limit).map(({ row }) => row);
    shown.forEach(row => (row.hidden = false));
    body.replaceChildren(...shown);
    more.hidden = matching.length <= limit;
    count.textContent = `${shown.length} of ${matching.length} rows`;
  };

  const headings = [...section.querySelectorAll("th")];
  headings.forEach((heading, column) => {
    heading.onclick = () => {
      const numeric = heading.classList.contains("n");
      const sign = (heading.ariaSort ? heading.ariaSort === "ascending" : numeric) ? -1 : 1;
      headings.forEach(other => (other.ariaSort = null));
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
      for (const entry of rows) {
        const cell = entry.row.cells[column];
        entry.key = numeric ? Number(cell.dataset.value ?? sign * Number.MAX_VALUE) : cell.textContent;
      }
      const byText = new Intl.Collator(undefined, { numeric: true }).compare;
      rows.sort((a, b) => sign * (numeric ? a.key - b.key : byText(a.key, b.key)));
      draw();
    };
  });
  input.oninput = draw;
  more.onclick = () => {
    limit += 4 * page;
    draw();
  };
  section.querySelector(".controls").hidden = false;
  draw();
}
