// The two sides' samples of one case of a verdict, as histograms.
"use strict";

const SIDES = ["base", "head"];
let verdictGraph = null;

const quantile = (sorted, share) => sorted[Math.round(share * (sorted.length - 1))];

/** Rows of [time, base's share, head's share]. Samples far outside the bulk go into the outer bins. */
function histogram(sides) {
  const bins = 50;
  const measured = sides.filter((samples) => samples.length > 0);
  const reach = (samples) => quantile(samples, 0.9) - quantile(samples, 0.1);
  const low = Math.min(
    ...measured.map((samples) => Math.max(samples[0], quantile(samples, 0.1) - reach(samples))),
  );
  const high = Math.max(
    ...measured.map((samples) => Math.min(samples.at(-1), quantile(samples, 0.9) + reach(samples))),
  );
  const width = (high - low || low / 100) / bins;
  const rows = Array.from({ length: bins + 4 }, (_, i) => [low + (i - 1.5) * width, 0, 0]);
  sides.forEach((samples, side) => {
    for (const time of samples) {
      rows[1 + Math.max(0, Math.min(bins, Math.round((time - low) / width)))][side + 1] += 1 / samples.length;
    }
  });
  return rows;
}

function describeSide(samples, index) {
  const figures =
    samples.length === 0
      ? "no samples"
      : `median ${formatTime(quantile(samples, 0.5), 4)}, middle 80% from ${formatTime(quantile(samples, 0.1), 4)} ` +
        `to ${formatTime(quantile(samples, 0.9), 4)}, ${formatCount(samples.length, "sample")}`;
  return element("li", {}, element("span", { class: SIDES[index] }, SIDES[index]), ` ${figures}`);
}

function showVerdictCase() {
  verdictGraph?.destroy();
  verdictGraph = null;
  const index = byId("verdict-case").value;
  byId("verdict-chart").hidden = true;
  if (index === "") return;
  const block = readBlock(`samples-${index}`);
  const sides = SIDES.map((side) => block[side].sort((a, b) => a - b));
  const findings = summary.verdict.cases[index].findings.map((finding) => element("li", {}, finding));
  byId("verdict-details").replaceChildren(element("ul", {}, findings, sides.map(describeSide)));
  if (sides.every((samples) => samples.length === 0)) return;
  byId("verdict-chart").hidden = false;
  verdictGraph = new Dygraph(byId("verdict-chart"), histogram(sides), {
    ...themeOptions(),
    labels: ["time", ...SIDES],
    colors: [colourOf("line"), colourOf("other")],
    series: { head: { strokePattern: [5, 2] } },
    stepPlot: true,
    fillGraph: true,
    fillAlpha: 0.3,
    strokeWidth: 1.5,
    highlightCircleSize: 0,
    ylabel: "share of samples",
    axes: {
      x: {
        drawGrid: false,
        axisLabelWidth: 90,
        pixelsPerLabel: 90,
        axisLabelFormatter: (ns) => formatTime(ns, 6),
      },
      y: { axisLabelWidth: 60, axisLabelFormatter: (share) => `${Number((share * 100).toFixed(1))}%` },
    },
  });
}

function startVerdict() {
  const { outcome, setting, findings, cases: judged } = summary.verdict;
  byId("verdict").hidden = false;
  byId("verdict-title").append("Verdict: ", element("span", { class: outcome }, outcome));
  byId("verdict-setting").append(setting, ...findings.map((finding) => element("div", {}, finding)));
  const rank = (one) => ["fail", "undecided", "pass"].indexOf(one.outcome);
  const worstFirst = [...judged.entries()].sort(([, a], [, b]) => rank(a) - rank(b) || b.ratio - a.ratio);
  for (const [value, one] of worstFirst) {
    byId("verdict-case").append(element("option", { value }, `${one.id}: ${one.outcome}, ${one.speed}`));
  }
  byId("verdict-case").addEventListener("change", showVerdictCase);
}
