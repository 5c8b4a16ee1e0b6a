// An axis's range, its ticks, and how its values are written.

const DAY = 86400;
const LARGE = [[1e15, "P"], [1e12, "T"], [1e9, "G"], [1e6, "M"], [1e3, "k"], [1, ""]];
const TIMES = [[1e9, " s"], [1e6, " ms"], [1e3, " µs"], [1, " ns"]];

function rounded(value) {
  return String(Number(value.toPrecision(4)));
}

function withUnit(value, units) {
  const [size, name] = units.find(([size]) => Math.abs(value) >= size) ?? units.at(-1);
  return rounded(value / size) + name;
}

function valueText(axis, value) {
  switch (axis.unit) {
    case "large": return withUnit(value, LARGE);
    case "nanoseconds": return withUnit(value, TIMES);
    case "count": return String(Math.round(value));
    case "change": return `${value > 0 ? "+" : ""}${Number((value * 100).toFixed(1))}%`;
    case "date": return new Date(value * 1000).toISOString().slice(0, 16).replace("T", " ");
    case "number": return rounded(value);
    default: return axis.unit.names[Math.round(value)] ?? "";
  }
}

function extent(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) [low, high] = [Math.min(low, value), Math.max(high, value)];
  return [low, high];
}

/** The range to draw: a little beyond the values, and wide enough that noise does not fill it. */
function rangeOf(axis, values, isVertical) {
  if (axis.unit.names) return [-0.5, axis.unit.names.length - 0.5];
  let [low, high] = extent(values);
  if (axis.is_log) {
    const margin = Math.max((high / low) ** 0.04, 1.1);
    return [low / margin, high * margin];
  }
  const middle = (low + high) / 2;
  if (isVertical) {
    const least = Math.abs(middle) * 0.025;
    [low, high] = [Math.min(low, middle - least), Math.max(high, middle + least)];
    if (low > 0 && low < high / 2) return [0, high * 1.06];
  }
  const margin = (high - low) * (isVertical ? 0.08 : 0.03) || (axis.unit === "date" ? DAY : 1);
  return [low - margin, high + margin];
}

function multiples(step, low, high) {
  const ticks = [];
  for (let count = Math.ceil(low / step); count * step <= high; count++) ticks.push(count * step || 0);
  return ticks;
}

function linearTicks(low, high, most, leastStep) {
  const rough = Math.max((high - low) / most, leastStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  return multiples([1, 2, 5, 10].map(digit => digit * power).find(step => step >= rough), low, high);
}

function logTicks(axis, low, high, most) {
  // Matrix sizes are mostly powers of two.
  const base = axis.unit === "count" ? 2 : 10;
  const [from, to] = [low, high].map(value => Math.log(value) / Math.log(base));
  if (base === 10 && to - from < 1) return linearTicks(low, high, most, 0);
  if (base === 10 && (to - from) * 3 <= most + 1) {
    const ticks = multiples(1, from - 1, to).flatMap(power => [1, 2, 5].map(digit => digit * 10 ** power));
    return ticks.filter(tick => tick >= low && tick <= high);
  }
  return multiples(Math.ceil((to - from) / (most + 1)), from, to).map(power => base ** power);
}

function dateTicks(low, high, most) {
  const rough = (high - low) / most;
  const steps = [60, 300, 900, 3600, 3 * 3600, 6 * 3600, DAY, 2 * DAY, 7 * DAY, 14 * DAY];
  const step = steps.find(step => step >= rough) ?? Math.ceil(rough / (28 * DAY)) * 28 * DAY;
  const text = value => valueText({ unit: "date" }, value).slice(...(step < DAY ? [5] : [0, 10]));
  return multiples(step, low, high).map(value => ({ value, text: text(value) }));
}

/** At most about `most` round values, each with its text. */
function ticksOf(axis, [low, high], most) {
  if (axis.unit.names) return axis.unit.names.map((text, value) => ({ value, text }));
  if (axis.unit === "date") return dateTicks(low, high, most);
  const leastStep = { count: 1, change: 0.001 }[axis.unit] ?? 0;
  const values = axis.is_log ? logTicks(axis, low, high, most) : linearTicks(low, high, most, leastStep);
  return values.map(value => ({ value, text: valueText(axis, value) }));
}

/** Maps the range to the pixels from `start` to `end`. */
function scaleOf(axis, [low, high], start, end) {
  const even = axis.is_log ? Math.log : value => value;
  return value => start + ((even(value) - even(low)) / (even(high) - even(low))) * (end - start);
}
