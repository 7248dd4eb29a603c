// Figures as text, and text as elements. Names come from strangers, so nothing here goes through innerHTML.
"use strict";

const byId = (id) => document.getElementById(id);
const colourOf = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children.flat(Infinity).filter(Boolean));
  return made;
}

const faint = (text) => element("span", { class: "faint" }, text);

function formatTime(ns, digits = 3) {
  const units = [
    [1e9, "s"],
    [1e6, "ms"],
    [1e3, "µs"],
  ];
  const [scale, unit] = units.find(([size]) => Math.abs(ns) >= size) ?? [1, "ns"];
  return `${Number((ns / scale).toPrecision(digits))} ${unit}`;
}

const formatError = (error, digits = 3) =>
  error === 0 ? "0" : error.toExponential(digits - 2).replace(/(\.\d+?)0+e/, "$1e");
const formatterOf = (series) => (series.metric === "time" ? formatTime : formatError);
const formatCount = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const shortCommit = (commit) => (/^[0-9a-f]{12,}$/.test(commit) ? commit.slice(0, 10) : commit);

/** A ratio of null is a rise from zero. */
function formatRatio(ratio) {
  if (ratio === null || ratio > 1e12) return "from 0";
  if (ratio >= 10) return `${Number(ratio.toPrecision(3))} times`;
  return `${ratio < 1 ? "−" : "+"}${(Math.abs(ratio - 1) * 100).toFixed(1)}%`;
}

const ratioElement = (ratio) =>
  element("span", { class: (ratio ?? 2) > 1 ? "worse" : "better" }, formatRatio(ratio));
const commitUrl = (commit) => commit && summary.commit_url && summary.commit_url + encodeURIComponent(commit);
const caseLink = ({ key, id }) => element("a", { class: "name", href: `#${encodeURIComponent(key)}` }, id);

function commitElement(commit) {
  const name = element("code", {}, shortCommit(commit) || "no commit");
  const href = commitUrl(commit);
  return href ? element("a", { href, target: "_blank", rel: "noreferrer" }, name) : name;
}

function rangeElements({ from, to, commits }) {
  if (commits === 0) return [commitElement(to), " (between its reruns)"];
  if (commits === 1) return [commitElement(to)];
  return [commitElement(from), "..", commitElement(to), ` (${commits} commits)`];
}

function sparkline(heights) {
  const namespace = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(namespace, "svg");
  const line = svg.appendChild(document.createElementNS(namespace, "polyline"));
  const drawn = heights.length > 1 ? heights : [heights[0], heights[0]];
  line.setAttribute(
    "points",
    drawn.map((h, i) => `${1 + (118 * i) / (drawn.length - 1)},${21 - h * 0.18}`).join(" "),
  );
  svg.setAttribute("class", "spark");
  svg.setAttribute("aria-hidden", "true");
  return svg;
}
