// Brings the page to life.

document.querySelectorAll(".command").forEach(addCopyButton);
const views = [...document.querySelectorAll(".rows")].map((container, index) => new RowsView(container, data.tables[index]));
const cards = data.plots.map(() => html("section", { class: "card" }));
document.getElementById("plots").append(...cards);
data.plots.forEach((plot, index) => addPlot(cards[index], plot, 290, views[0]));
