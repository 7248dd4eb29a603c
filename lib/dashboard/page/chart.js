// One series as a dygraph, with the keys and the spoken read-out that the library lacks.
"use strict";

function themeOptions() {
  return { legend: "never", axisLineColor: colourOf("rule"), gridLineColor: colourOf("rule"), rightGap: 30 };
}

class SeriesChart {
  /** `plot` and `readout` are in the document already. */
  constructor(series, plot, readout, onZoom) {
    Object.assign(this, { series, readout, onZoom, points: pointsOf(series), format: formatterOf(series) });
    this.limits = series.metric === "error" ? limitsOf(series) : [];
    const limited = this.limits.some((limit) => limit !== null);
    const rows = this.points.map(({ x, low, value, high }, i) => {
      const limit = this.limits[i];
      return [x, [low, value, high], ...(limited ? [limit === null ? null : [limit, limit, limit]] : [])];
    });
    const [lowest, highest] = this.extremes();
    const logscale = lowest > 0 && highest / lowest > 8;
    this.graph = new Dygraph(plot, rows, {
      ...themeOptions(),
      labels: ["commit", "value", ...(limited ? ["limit"] : [])],
      colors: [colourOf("line"), colourOf("limit")],
      series: { limit: { stepPlot: true, strokePattern: [6, 4], drawPoints: false, highlightCircleSize: 0 } },
      customBars: true,
      fillAlpha: 0.25,
      strokeWidth: 1.3,
      drawPoints: this.points.length <= 150,
      pointSize: 2,
      highlightCircleSize: 4,
      xAxisHeight: 36,
      xRangePad: 6,
      yRangePad: 22,
      axes: {
        x: {
          drawGrid: false,
          axisLabelWidth: 90,
          ticker: (from, to, pixels) => this.commitTicks(from, to, pixels),
        },
        y: {
          logscale,
          axisLabelWidth: 70,
          pixelsPerLabel: 26,
          axisLabelFormatter: (y) => this.format(y, 5),
          ...(logscale && { ticker: (from, to) => this.logTicks(from, to) }),
        },
      },
      underlayCallback: (canvas, area, graph) => this.drawMarks(canvas, area, graph),
      highlightCallback: (_event, _x, _points, row) => this.describe(row),
      zoomCallback: (from, to) => onZoom([from, to]),
    });
    plot.addEventListener("keydown", (event) => this.handleKey(event));
    this.describe(this.points.length - 1);
  }

  extremes() {
    const figures = [...this.points.map(({ low }) => low), ...this.limits.filter((limit) => limit !== null)];
    return [figures.reduce((a, b) => Math.min(a, b)), figures.reduce((a, b) => Math.max(a, b))];
  }

  logTicks(from, to) {
    const [first, last] = [Math.floor(Math.log10(from)), Math.floor(Math.log10(to))];
    const ticks = [];
    for (let power = first; power <= last; power += Math.ceil((last - first + 1) / 8)) {
      for (const digit of last - first < 3 ? [1, 2, 5] : [1]) ticks.push(digit * 10 ** power);
    }
    return ticks.filter((v) => v >= from && v <= to).map((v) => ({ v, label: this.format(v) }));
  }

  commitTicks(from, to, pixels) {
    const spacing = ((to - from) * 130) / pixels;
    const ticks = [];
    for (const { x, commit, date } of this.points) {
      if (x >= from && x <= to && (ticks.length === 0 || x - ticks.at(-1).v >= spacing)) {
        const lines = [shortCommit(commit).slice(0, 12), element("br", {}), date.slice(0, 10)];
        ticks.push({ v: x, label: element("span", {}, lines).innerHTML }); // the library takes labels as HTML
      }
    }
    return ticks;
  }

  drawMarks(canvas, area, graph) {
    const [top, bottom] = [area.y + 11, area.y + area.h - 5];
    const marks = [
      ...this.series.limit_changes.map(({ point }) => [point, "limit", "limit changed", bottom]),
      ...this.series.changes.map(({ point, direction, ratio }) => [
        point,
        direction,
        formatRatio(ratio),
        top,
      ]),
    ];
    canvas.save();
    canvas.font = "600 12px system-ui, sans-serif";
    const written = new Map(); // for each row of labels, where the last one ends
    for (const [point, colour, label, y] of marks) {
      const x = graph.toDomXCoord((this.points[point - 1].x + this.points[point].x) / 2);
      if (x < area.x || x > area.x + area.w) continue;
      canvas.fillStyle = colourOf(colour);
      canvas.fillRect(Math.round(x), area.y, 1, area.h);
      const width = canvas.measureText(label).width;
      const start = x + 4 + width < area.x + area.w ? x + 4 : x - 4 - width;
      if (start < (written.get(y) ?? 0)) continue;
      canvas.fillText(label, start, y);
      written.set(y, start + width + 4);
    }
    canvas.restore();
  }

  describe(row) {
    this.row = row;
    const { commit, date, value, low, high } = this.points[row];
    const interval = low < high ? ` (${this.format(low, 4)} to ${this.format(high, 4)})` : "";
    const limit = this.limits[row]
      ? element("span", { class: "limit" }, ` limit ${formatError(this.limits[row])}`)
      : "";
    const day = faint(` ${date.slice(0, 10)} `);
    this.readout.replaceChildren(
      commitElement(commit),
      day,
      element("b", {}, this.format(value, 4)),
      interval,
      limit,
    );
  }

  /** `range` is null for everything. */
  show(range) {
    this.graph.updateOptions({ dateWindow: range });
  }

  /** Keeps the chosen point in view, in a window `factor` times as wide as the present one. */
  zoom(factor) {
    const [first, last, at] = [this.points[0].x, this.points.at(-1).x, this.points[this.row].x];
    const [from, to] = this.graph.xAxisRange();
    if (factor === 1 && at >= from && at <= to) return;
    const width = Math.max((to - from) * factor, 2);
    const start = Math.max(first, Math.min(at - width / 2, last - width));
    this.onZoom(width >= last - first ? null : [start, start + width]);
  }

  handleKey(event) {
    const stride = event.shiftKey ? 10 : 1;
    const moves = { ArrowLeft: -stride, ArrowRight: stride, Home: -Infinity, End: Infinity };
    const zooms = { "+": 0.5, "=": 0.5, "-": 2, 0: Infinity };
    if (event.ctrlKey || event.metaKey || event.altKey || !(event.key in moves || event.key in zooms)) return;
    event.preventDefault();
    this.describe(Math.max(0, Math.min(this.points.length - 1, this.row + (moves[event.key] ?? 0))));
    this.zoom(zooms[event.key] ?? 1);
    this.graph.setSelection(this.row);
  }
}
