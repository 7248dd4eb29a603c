// What got worse in the last 50 measured commits or the last 30 days, whichever reaches further back.
"use strict";

function latelyTest(runs) {
  const orders = [...new Set(runs.map(({ order }) => order).filter((order) => order !== null))].sort(
    (a, b) => b - a,
  );
  const firstOrder = orders[Math.min(50, orders.length) - 1];
  const firstDate = Date.parse(runs.at(-1)?.date) - 30 * 86400e3;
  return ({ order, date }) => order >= firstOrder || Date.parse(date) >= firstDate;
}

function latelyItem(metric, ratio, ...lines) {
  const size = element("div", {}, ratioElement(ratio), element("span", { class: "faint" }, ` ${metric}`));
  return element("li", {}, size, element("div", {}, lines));
}

/** Whether later steps have taken this one back. */
function hasRecovered(series, index) {
  const left = series.changes.slice(index).reduce((ratio, change) => ratio * (change.ratio ?? Infinity), 1);
  return index < series.changes.length - 1 && left < (series.changes[index].ratio ?? 2) ** 0.2;
}

function eventItem(trend, event) {
  const members = event.members.map(([series, change]) => [
    trend.series[series],
    trend.series[series].changes[change],
  ]);
  const [first] = members[0];
  const { range } = trend.series[event.sharpest[0]].changes[event.sharpest[1]];
  const recovered = event.members.every(([series, change]) => hasRecovered(trend.series[series], change));
  const when = `${trend.runs[event.run].date.slice(0, 10)}, ${first.device}${recovered ? ", since recovered" : ""}`;
  const subject =
    members.length === 1 ? caseLink(first) : element("b", {}, formatCount(members.length, "case"));
  const list = members.map(([series, change]) =>
    element("li", {}, ratioElement(change.ratio), " ", caseLink(series)),
  );
  const item = latelyItem(
    first.metric,
    event.ratio,
    element(
      "div",
      {},
      subject,
      " at ",
      rangeElements(range),
      element("span", { class: "faint" }, ` ${when}`),
    ),
    event.with && element("div", { class: "faint" }, `With it: ${event.with}`),
    members.length > 1 && element("details", {}, element("summary", {}, "Which"), element("ul", {}, list)),
  );
  return { item, weight: recovered ? 0 : Math.log(event.ratio ?? 1e12) * members.length };
}

function worseItems(trend) {
  const isLate = latelyTest(trend.runs);
  const items = trend.events
    .filter((event) => event.worse && isLate(trend.runs[event.run]))
    .map((event) => eventItem(trend, event));
  for (const series of trend.series) {
    const { creep, metric, unconfirmed_ratio: last } = series;
    if (creep?.direction === "worse" && isLate(trend.runs[creep.run])) {
      const item = latelyItem(
        metric,
        creep.ratio,
        caseLink(series),
        " crept over ",
        commitElement(creep.from),
        "..",
        commitElement(creep.to),
      );
      items.push({ item, weight: Math.log(creep.ratio) });
    }
    if (last > 1)
      items.push({
        item: latelyItem(metric, last, caseLink(series), " at its last point, unconfirmed"),
        weight: 1e-9 * Math.log(last),
      });
  }
  return items;
}

function showLately() {
  const atFirst = 8;
  const items = METRICS.flatMap((metric) => worseItems(summary[metric]))
    .sort((a, b) => b.weight - a.weight)
    .map(({ item }) => item);
  const nothing = element(
    "li",
    { class: "empty" },
    "Nothing got worse in the last 50 measured commits or 30 days.",
  );
  byId("lately-list").replaceChildren(...(items.length > 0 ? items.slice(0, atFirst) : [nothing]));
  const more = Object.assign(byId("lately-more"), {
    hidden: items.length <= atFirst,
    textContent: `Show all ${items.length}`,
  });
  more.addEventListener("click", () => {
    for (const item of items.slice(atFirst)) byId("lately-list").append(item);
    items[atFirst].querySelector("a, summary").focus();
    more.hidden = true;
  });
}
