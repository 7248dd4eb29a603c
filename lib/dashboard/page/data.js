// Reads what page_data.cpp wrote.
"use strict";

const readBlock = (name) => JSON.parse(document.getElementById(name).textContent);
const summary = readBlock("summary");
const METRICS = ["time", "error"];

/** One entry for each case, device and timer, with its series under `time` and `error` where it has them. */
const cases = (() => {
  const byKey = new Map();
  for (const metric of METRICS) {
    const trend = summary[metric];
    trend.runs = trend.runs.map(([commit, date, order]) => ({ commit, date, order }));
    trend.series.forEach((series, index) => {
      const { id, device, timer } = series;
      const key = `${device}/${timer}/${id}`;
      if (!byKey.has(key)) byKey.set(key, { key, id, device, timer, formerIds: series.former_ids });
      byKey.get(key)[metric] = Object.assign(series, { metric, index, key });
    });
  }
  return byKey;
})();

/** Whether the cases differ in their `device`, or their `timer`. */
const differs = (key) => new Set([...cases.values()].map((one) => one[key])).size > 1;

function unpackColumn(packed) {
  const column = [];
  let value = 0;
  for (const item of packed) {
    const [difference, count] = Array.isArray(item) ? item : [item, 1];
    for (let i = 0; i < count; i++) column.push((value += difference));
  }
  return column;
}

const unpackFigure = (packed) => (packed <= -1e6 ? 0 : Math.exp(packed / 1e4));

/** `x` counts commits, so an unmeasured stretch shows as a gap. Several points of one commit share its width. */
function pointsOf(series) {
  const block = readBlock(`${series.metric}-${series.index}`);
  const [run, value, low, high] = [block.run, block.value, block.low, block.high].map(unpackColumn);
  const points = run.map((index, i) => {
    const figure = unpackFigure(value[i]);
    const bounds = { low: figure * unpackFigure(low[i]), high: figure * unpackFigure(high[i]) };
    return { ...summary[series.metric].runs[index], value: figure, ...bounds };
  });
  for (let first = 0, end = 0; first < points.length; first = end) {
    while (end < points.length && points[end].order === points[first].order) end++;
    for (let i = first; i < end; i++) points[i].x = points[i].order + (i - first) / (end - first);
  }
  return points;
}

/** The limit on rel_l2 at each point; null where there was none. */
function limitsOf(series) {
  const limits = new Array(series.count).fill(series.limit ?? null);
  for (const change of series.limit_changes.filter(({ name }) => name === "rel_l2").reverse()) {
    limits.fill(change.before === "" ? null : Number(change.before), 0, change.point);
  }
  return limits;
}
