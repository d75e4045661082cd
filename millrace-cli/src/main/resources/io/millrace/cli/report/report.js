"use strict";

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("data").textContent);

// Colours that colour-blind readers can tell apart.
const COLOURS = { fixed: "#e69f00", cached: "#009e73", forkjoin: "#d55e00", virtual: "#cc79a7", priority: "#999933" };
const themed = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const HEIGHT = 270;
const number = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const show = (value) => (value == null ? "" : number.format(value));
const charts = new Map();
const POWERS_OF_TEN = {
  splits: (_, __, min, max) =>
    [0, ...Array.from({ length: 12 }, (_, i) => Number(`1e${i - 4}`))].filter(
      (tick) => tick >= min && tick <= max && (min > 0 || tick === 0 || tick >= 1)),
  filter: (_, ticks) => ticks,
};

function append(parent, tag, text) {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  return element;
}

function writeText() {
  document.title = `${report.scenario} - millrace load`;
  byId("name").textContent = report.scenario;
  for (const id of ["description", "summary", "legend"]) byId(id).textContent = report[id];
  const heading = byId("figures").createTHead().insertRow();
  report.columns.forEach((column) => append(heading, "th", column));
  const body = byId("figures").createTBody();
  for (const cells of report.rows) {
    const row = body.insertRow();
    row.className = cells[0].startsWith(" ") ? "class" : "pool";
    cells.forEach((cell) => append(row, "td", cell));
  }
  report.results.forEach((result) => append(byId("pools"), "li", `${result.pool} = ${result.description}`));
  report.notes.forEach((note) => append(byId("notes"), "li", note));
}

function poolLine(result, points) {
  return { label: result.pool, stroke: COLOURS[result.pool] ?? themed("millrace"), width: result.pool === "millrace" ? 3 : 1.5, points };
}

// Each line is a list of [x, y]. They share their x values, but some end sooner than others.
function draw(id, x, y, lines) {
  const longest = lines.map((line) => line.points).reduce((a, b) => (b.length > a.length ? b : a));
  const data = [
    longest.map((point) => point[0]),
    ...lines.map((line) => longest.map((_, i) => line.points[i]?.[1] ?? null)),
  ];
  const axis = { stroke: themed("quiet"), grid: { stroke: themed("grid"), width: 1 }, labelFont: "12px system-ui, sans-serif", labelSize: 18 };
  const options = {
    width: byId(id).clientWidth,
    height: HEIGHT,
    padding: [10, 26, 0, 0],
    scales: { x: { time: false }, y: y.scale },
    axes: [
      { ...axis, label: x.label, size: 32, values: (_, ticks) => ticks.map(x.show), ...x.axis },
      { ...axis, label: y.label, size: 64, values: (_, ticks) => ticks.map(show), ...y.axis },
    ],
    series: [
      { label: " ", value: (_, value) => (value == null ? "" : x.show(value)) },
      ...lines.map((line) => ({ ...line, points: { show: longest.length === 1 }, value: (_, value) => show(value) })),
    ],
  };
  charts.get(id)?.destroy();
  charts.set(id, new uPlot(options, data, byId(id)));
}

// The x axis counts nines, which gives the tail the room it deserves.
function drawLatency() {
  const chosen = byId("class").selectedIndex;
  const nines = (percentile) => -Math.log10(1 - percentile / 100);
  const x = {
    label: "percentile",
    show: (value) => `p${Number((100 * (1 - 10 ** -value)).toFixed(Math.ceil(value)))}`,
    axis: { splits: (_, __, min, max) => [nines(50), 1, 2, 3, 4, 5, 6].filter((at) => at >= min && at <= max) },
  };
  const lines = report.results.map((result) => {
    const curve = (chosen > 0 ? result.classes[chosen - 1] : result).latencyByPercentile;
    return poolLine(result, curve.map((point) => [nines(point.percentile), Math.max(point.millis, 1e-4)]));
  });
  const y = { label: "ms from when due (log scale)", axis: POWERS_OF_TEN, scale: { distr: 3, range: (_, min, max) => uPlot.rangeLog(min ?? 1, max ?? 1, 10, true) } };
  draw("latency", x, y, lines);
}

function drawOverTime(field, label, extraLines = []) {
  const lines = report.results.map((result) => poolLine(result, over(result, field)));
  const x = { label: "seconds", show };
  // Linear near 0 and logarithmic above, when one pool's figures would flatten the others'.
  const peaks = lines.map((line) => Math.max(1, ...line.points.map((point) => point[1])));
  const wide = field !== "throughput" && Math.max(...peaks) > 50 * Math.min(...peaks);
  const y = wide
    ? { label: `${label} (log scale)`, axis: POWERS_OF_TEN, scale: { distr: 4, range: (_, __, max) => [0, max * 1.5] } }
    // A burst that is offered runs off the top, rather than squash what the pools did.
    : { label, scale: { range: (_, __, max) => [0, 1.05 * Math.min(Math.max(1, max), 2 * Math.max(...peaks))] } };
  draw(field, x, y, [...lines, ...extraLines]);
}

function drawCharts() {
  drawLatency();
  drawOverTime("throughput", "tasks completed a second", [
    { label: "offered", stroke: themed("quiet"), width: 1, dash: [4, 4], points: over(report.results[0], "offered") },
  ]);
  drawOverTime("queued", "tasks due, not started");
  drawOverTime("threads", "threads");
}

const over = (result, field) => result.timeline.map((moment) => [moment.seconds, moment[field]]);

writeText();
const classes = report.results[0].classes;
["all classes", ...classes.map((type) => type.name)].forEach((name) => append(byId("class"), "option", name));
// report.html#checkout opens on that class.
byId("class").selectedIndex = 1 + classes.findIndex((type) => `#${encodeURIComponent(type.name)}` === location.hash);
byId("class").hidden = classes.length < 2;
byId("class").addEventListener("change", drawLatency);
drawCharts();
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawCharts);
addEventListener("resize", () =>
  charts.forEach((chart, id) => chart.setSize({ width: byId(id).clientWidth, height: HEIGHT })));
