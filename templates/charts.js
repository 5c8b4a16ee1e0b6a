// Draws plots and the small pictures in rows, as SVG. A point is [x, y, label, row].

const PALETTE_SIZE = 8;

function pathThrough(places) {
  return places.map(([x, y], index) => `${index ? "L" : "M"}${x.toFixed(1)} ${y.toFixed(1)}`).join("");
}

/** One path for all the dots of a series keeps ten thousand of them quick. */
function dotsAt(places, size) {
  const d = places.map(([x, y]) => `M${x.toFixed(1)} ${y.toFixed(1)}h0`).join("");
  return svg("path", { class: "dots", d, "stroke-width": size });
}

/** Each pair of places is a bar. A hair's gap shows where one ends and the next begins. */
function spansAt(places, thickness) {
  const ends = ([x, y], index) => index % 2 ? `H${Math.max(places[index - 1][0] + 0.5, x - 1).toFixed(1)}` : `M${x.toFixed(1)} ${y.toFixed(1)}`;
  return svg("path", { class: "spans", d: places.map(ends).join(""), "stroke-width": thickness });
}

function coloursOf(plot) {
  const colours = new Map();
  let next = 0;
  for (const { name } of plot.series) {
    if (!colours.has(name)) colours.set(name, TONES.get(name) ?? `series-${next++ % PALETTE_SIZE}`);
  }
  return colours;
}

function drawableSeries(plot, hidden) {
  const fits = (axis, value) => Number.isFinite(value) && (!axis.is_log || value > 0);
  return plot.series
    .filter(series => !hidden.has(series.name))
    .map(series => ({ ...series, points: series.points.filter(([x, y]) => fits(plot.x, x) && fits(plot.y, y)) }));
}

/** The picture with its grid and axes, and the scales that place values in it. */
function frameOf(plot, points, width, height) {
  const band = plot.band == null ? [] : [-plot.band, plot.band];
  const xs = rangeOf(plot.x, points.map(([x]) => x), false);
  const ys = rangeOf(plot.y, points.map(([, y]) => y).concat(band), true);
  const [top, bottom] = [24, height - 40];
  const yTicks = ticksOf(plot.y, ys, Math.floor((bottom - top) / 30));
  const [left, right] = [12 + 8.5 * Math.max(2, ...yTicks.map(({ text }) => text.length)), width - 12];
  const [x, y] = [scaleOf(plot.x, xs, left, right), scaleOf(plot.y, ys, bottom, top)];

  const picture = svg("svg", { width, height, role: "img", "aria-label": plot.title });
  if (band.length) {
    picture.append(svg("rect", { class: "band", x: left, width: right - left, y: y(band[1]), height: y(band[0]) - y(band[1]) }));
  }
  for (const { value, text } of yTicks) {
    picture.append(svg("path", { class: value === 0 ? "axis" : "grid", d: `M${left} ${y(value)}H${right}` }));
    picture.append(svg("text", { x: left - 7, y: y(value) + 4, "text-anchor": "end" }, text));
  }
  const xTicks = ticksOf(plot.x, xs, Math.max(2, Math.floor((right - left) / (plot.x.unit === "date" ? 90 : 65))));
  const letters = plot.x.unit.names ? Math.max(3, Math.floor((right - left) / xTicks.length / 7)) : Infinity;
  for (const { value, text } of xTicks) {
    const shown = text.length > letters ? `${text.slice(0, letters - 1)}…` : text;
    const at = Math.min(x(value), width - 3.5 * shown.length);
    picture.append(svg("path", { class: "grid", d: `M${x(value)} ${top}V${bottom}` }));
    picture.append(svg("text", { x: at, y: bottom + 16, "text-anchor": "middle" }, shown));
  }
  picture.append(
    svg("path", { class: "axis", d: `M${left} ${bottom}H${right}` }),
    svg("text", { x: 0, y: 12 }, plot.y.label),
    svg("text", { x: (left + right) / 2, y: height - 4, "text-anchor": "middle" }, plot.x.label),
  );
  plot.marks.forEach((mark, index) => {
    picture.append(svg("path", { class: "mark", d: `M${x(mark.x)} ${top + 8}V${bottom}` }));
    picture.append(svg("text", { class: "mark", x: x(mark.x), y: top + 4, "text-anchor": "middle" }, String(index + 1)));
  });
  return { picture, x, y };
}

/** Names the dot nearest to the pointer, and opens its row on a click. */
function addPointing(canvas, picture, plot, dots, rows) {
  const ring = svg("circle", { class: "ring", r: 7, visibility: "hidden" });
  const tip = html("div", { class: "tip", hidden: "" });
  picture.append(ring);
  canvas.append(tip);
  const nearest = event => {
    const box = picture.getBoundingClientRect();
    let [best, distance] = [null, 28];
    for (const dot of dots) {
      const own = Math.hypot(dot.place[0] - event.clientX + box.left, dot.place[1] - event.clientY + box.top);
      if (own < distance) [best, distance] = [dot, own];
    }
    return best;
  };
  const show = dot => {
    tip.hidden = !dot;
    ring.setAttribute("visibility", dot ? "visible" : "hidden");
    if (!dot) return;
    const [[x, y, label, row], [left, top]] = [dot.point, dot.place];
    filled(ring, { cx: left, cy: top }, []);
    const name = [row == null ? dot.series : rows?.labelOf(row), data.labels[label]].filter(Boolean).join(", ");
    const values = [[plot.y, y], [plot.x, x]].map(([axis, value]) => html("div", {}, `${axis.label}: ${valueText(axis, value)}`));
    tip.replaceChildren(html("b", {}, name), ...values);
    tip.style.left = `${Math.max(0, Math.min(left - tip.offsetWidth / 2, canvas.clientWidth - tip.offsetWidth))}px`;
    tip.style.top = `${top - tip.offsetHeight - 12}px`;
    picture.style.cursor = row == null ? "" : "pointer";
  };
  picture.onpointermove = event => show(nearest(event));
  picture.onpointerleave = () => show(null);
  picture.onclick = event => {
    const dot = nearest(event);
    show(dot);
    if (dot?.point[3] != null) rows?.reveal(dot.point[3]);
  };
}

function drawPlot(canvas, plot, hidden, height, rows) {
  const [all, colours] = [drawableSeries(plot, hidden), coloursOf(plot)];
  const points = all.flatMap(series => series.points);
  if (!points.length) return canvas.replaceChildren(html("p", { class: "faint" }, "Nothing to draw."));
  const { picture, x, y } = frameOf(plot, points, canvas.clientWidth, height);
  const dots = [];
  // The first series matters most, so it is drawn last.
  for (const { name, style, points } of [...all].reverse()) {
    const places = points.map(point => [x(point[0]), y(point[1])]);
    const group = svg("g", { class: colours.get(name) });
    const crowding = places.length * (style === "line" ? 8 : 1);
    if (style === "line" || style === "guide") group.append(svg("path", { class: style, d: pathThrough(places) }));
    if (style === "line" || style === "dots") group.append(dotsAt(places, crowding > 2000 ? 3 : crowding > 200 ? 5 : 8));
    if (style === "rings") group.append(...places.map(([cx, cy]) => svg("circle", { class: "rings", cx, cy, r: 7 })));
    if (style === "spans") group.append(spansAt(places, Math.min(28, 0.8 * (y(0) - y(1)))));
    if (style !== "guide") {
      points.forEach((point, index) => dots.push({ point, place: places[index], series: name }));
    }
    picture.append(group);
  }
  canvas.replaceChildren(picture);
  addPointing(canvas, picture, plot, dots, rows);
}

/** Adds a whole figure to `parent`. `rows` is the table that its points may name. */
function addPlot(parent, plot, height, rows) {
  const [canvas, hidden] = [html("div", { class: "canvas" }), new Set()];
  // A map needs room for each of its rows, and no more.
  const rowCount = plot.y.unit.names?.length;
  const draw = () => drawPlot(canvas, plot, hidden, rowCount ? 64 + rowCount * (rowCount > 10 ? 18 : 32) : height, rows);
  const keys = [...coloursOf(plot)].filter(([name]) => name).map(([name, colour]) => {
    const key = html("button", { type: "button", class: `key ${colour}`, "aria-pressed": true }, name);
    key.onclick = () => {
      if (!hidden.delete(name)) hidden.add(name);
      key.ariaPressed = !hidden.has(name);
      draw();
    };
    return key;
  });
  const marks = plot.marks.map(({ label, command }) => html("li", {}, label, command && commandBox(command)));
  parent.append(html("figure", {},
    html("div", { class: "heading" }, html("h2", {}, plot.title), html("div", { class: "keys" }, keys)),
    canvas,
    plot.caption ? html("figcaption", { class: "faint" }, plot.caption) : null,
    marks.length ? html("ol", { class: "marks" }, marks) : null,
  ));
  whenSized(canvas, draw);
}

/** The full chart of a cell, if it has one. */
function plotOfCell(cell, heading) {
  if (cell.plot || cell.interval) return cell.plot;
  const sides = cell.trend ? [["", cell.trend]] : [[cell.base.length ? "new" : "", cell.new], ["baseline", cell.base]];
  return {
    title: heading[0].toUpperCase() + heading.slice(1),
    x: { label: cell.trend ? "run" : "launch", unit: "count" },
    y: { label: "time", unit: "nanoseconds" },
    marks: [],
    series: sides.filter(([, times]) => times.length)
      .map(([name, times]) => ({ name, style: "line", points: times.map((time, index) => [index + 1, time]) })),
  };
}

/** The picture that stands in a row. */
function smallChart(cell, tone) {
  const [width, height] = [120, 18];
  const picture = svg("svg", { width, height, class: tone ?? "series-0", "aria-hidden": true });
  if (cell.interval) {
    const [low, change, high, tolerance] = cell.interval;
    // One scale for every row: linear near no change, and squeezed far from it.
    const x = share => {
      const log = Math.log1p(Math.max(share, -0.99));
      return (width / 2) * (1 + log / (Math.abs(log) + 3 * Math.max(tolerance, 0.01)));
    };
    return filled(picture, {}, [
      svg("rect", { class: "band", x: x(-tolerance), width: x(tolerance) - x(-tolerance), y: 1, height: height - 2 }),
      svg("path", { class: "axis", d: `M${width / 2} 0v${height}` }),
      svg("path", { class: "line", d: `M${x(low)} ${height / 2}H${x(high)}` }),
      dotsAt([[x(change), height / 2]], 7),
    ]);
  }
  const points = plotOfCell(cell, " ").series[0]?.points ?? [];
  const plain = { unit: "number" };
  const x = scaleOf(plain, rangeOf(plain, points.map(([x]) => x), false), 0, width);
  const y = scaleOf(plain, rangeOf(plain, points.map(([, y]) => y), true), height, 0);
  const places = points.map(point => [x(point[0]), y(point[1])]);
  return filled(picture, {}, [svg("path", { class: "line", d: pathThrough(places) }), dotsAt(places.slice(-1), 4)]);
}
