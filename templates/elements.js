// Builds the page's elements. Text only ever becomes a text node, so it can never be markup.

const data = JSON.parse(document.getElementById("data").textContent);

const TONES = new Map([
  ...["slower", "failed", "missing", "wrong", "timeout", "no_solution", "confirmed cliff", "looks 25% slower"].map(word => [word, "bad"]),
  ...["inconclusive", "unfinished", "looks 10% slower"].map(word => [word, "unsure"]),
  ...["faster", "override", "a faster solution"].map(word => [word, "good"]),
  ...["same", "unchanged", "baseline", "others", "no faster one found"].map(word => [word, "calm"]),
]);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value != null) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(child => child != null && child !== false));
  return node;
}

function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function addCopyButton(command) {
  const code = command.querySelector("code");
  const button = html("button", { type: "button" }, "Copy");
  button.onclick = async () => {
    // A page that is served without TLS has no clipboard, and leaves the text selected.
    getSelection().selectAllChildren(code);
    const copied = await navigator.clipboard?.writeText(code.textContent).then(() => true, () => false);
    button.textContent = copied ? "Copied" : "Selected";
  };
  command.append(button);
  return command;
}

function commandBox({ purpose, line }) {
  return addCopyButton(html("div", { class: "command" }, html("span", {}, purpose), html("code", {}, line)));
}

/** Calls `draw` now, and again whenever the width of `node` changes. */
function whenSized(node, draw) {
  let drawnAt = 0;
  const check = () => {
    const width = node.clientWidth;
    if (width > 0 && width !== drawnAt) draw((drawnAt = width));
  };
  new ResizeObserver(() => requestAnimationFrame(check)).observe(node);
  check();
}

/** A cell is null, text, [value, text] or a chart. */
function textOf(cell) {
  return typeof cell === "string" ? cell : Array.isArray(cell) ? cell[1] : "";
}

function isChart(cell) {
  return cell !== null && typeof cell === "object" && !Array.isArray(cell);
}
