// A figure's sheet: its axes, legend and colour bar, and the card that holds it on the page.
// All styling is in attributes, so that a saved figure looks the same in any program.

/** Okabe and Ito's colours, which stay apart under each common kind of colour blindness. */
const COLOURS = {
  blue: "#0072b2",
  orange: "#e69f00",
  green: "#009e73",
  red: "#d55e00",
  purple: "#cc79a7",
  sky: "#56b4e9",
  yellow: "#f0e442",
  black: "#222222",
  grey: "#a9afb6",
};
const VIRIDIS = [
  "#440154",
  "#46327e",
  "#365c8d",
  "#277f8e",
  "#1fa187",
  "#4ac16d",
  "#a0da39",
  "#fde725",
];
const BLUE_TO_RED = ["#2166ac", "#67a9cf", "#d1e5f0", "#f7f7f7", "#fddbc7", "#ef8a62", "#b2182b"];
const FONT_SIZE = 13;
/** A figure of the usual width is saved 86 mm wide, one column of a journal, with 7.5 pt type. */
const COLUMN = { width: 420, mm: 86 };

const nthColour = (n) => Object.values(COLOURS)[n % Object.keys(COLOURS).length];
const range = (length) => Array.from({ length }, (_, i) => i);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const pathThrough = (points) => `M${points.map((p) => p.map((v) => +v.toFixed(1))).join("L")}`;

function extent(values) {
  return [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
}

/** The colour at `share`, from 0 to 1, of the way along a list of colours. */
function blend(stops, share) {
  const place = Math.min(Math.max(share, 0), 1) * (stops.length - 1);
  const below = Math.min(Math.floor(place), stops.length - 2);
  const channels = [1, 3, 5].map((at) => {
    const [from, to] = [0, 1].map((i) => parseInt(stops[below + i].slice(at, at + 2), 16));
    return Math.round(from + (to - from) * (place - below));
  });
  return `rgb(${channels})`;
}

/** Limits that hold `values` with a margin, and about `wanted` round ticks between them. */
function scaleFor(values, { margin = 0.05, wanted = 5 } = {}) {
  let [low, high] = extent(values);
  const flat = high - low <= 1e-9 * Math.abs(high);
  const room = flat ? 0.05 * Math.abs(high) || 1 : margin * (high - low);
  [low, high] = [low - room, high + room];
  const rough = (high - low) / wanted;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => 1.45 * factor * power >= rough);
  const decimals = Math.max(0, -Math.floor(Math.log10(step) + 1e-9));
  const first = Math.ceil(low / step - 1e-9);
  const ticks = range(Math.floor(high / step + 1e-9) - first + 1)
    .map((i) => (first + i) * step)
    .map((value) => ({ value, text: fixed(value, decimals) }));
  return { low, high, step, ticks, share: (value) => (value - low) / (high - low) };
}

/** Places 0, 1, 2 ... for these labels. */
function scaleOfLabels(labels) {
  const ticks = labels.map((text, value) => ({ value, text }));
  return { ticks, share: (value) => (value + 0.5) / labels.length };
}

function svgLabel(x, y, label, attributes = {}) {
  let lowered = false;
  const spans = labelParts(label).map(({ text, italic, low = false }) => {
    const dy = 3.5 * (low - lowered);
    lowered = low;
    const style = { dy: dy || null, "font-style": italic && "italic", "font-size": low && "75%" };
    return svg("tspan", style, text);
  });
  return svg("text", { x, y, ...attributes }, spans);
}

function uprightLabel(x, y, label) {
  return svgLabel(0, 0, label, {
    transform: `translate(${x} ${y}) rotate(-90)`,
    "text-anchor": "middle",
  });
}

function textWidth(label) {
  const context = (textWidth.context ??= html("canvas").getContext("2d"));
  context.font = `${FONT_SIZE}px Arial, Helvetica, sans-serif`;
  return context.measureText(plainLabel(label)).width;
}

const SHAPES = {
  circle: "m-3.2 0a3.2 3.2 0 1 0 6.4 0a3.2 3.2 0 1 0-6.4 0",
  square: "m-2.9-2.9h5.8v5.8h-5.8z",
  triangle: "m0-4.2l3.9 6.6h-7.8z",
  diamond: "m0-4.2l4 4.2l-4 4.2l-4-4.2z",
  cross: "m-3-3l6 6m0-6l-6 6",
  box: "m-5-5h10v10h-10z",
};
const nthShape = (n) => Object.keys(SHAPES)[n % 4];

/** A style has a `colour`, and may have a `shape` and be `hollow`. */
function mark(x, y, { colour, shape = "circle", hollow = shape === "cross" }, attributes = {}) {
  const paint = hollow
    ? { fill: "none", stroke: colour, "stroke-width": 1.2 }
    : { fill: colour, "fill-opacity": shape === "box" ? null : 0.8 };
  return svg("path", { d: pathThrough([[x, y]]) + SHAPES[shape], ...paint, ...attributes });
}

class Canvas {
  /** The legend's entries are styles with a `label`. It flows above the plot, which grows to fit. */
  constructor({
    width = COLUMN.width,
    height = 330,
    left = 62,
    right = 14,
    bottom = 46,
    legend = [],
  }) {
    this.node = svg("svg", {
      role: "img",
      fill: COLOURS.black,
      "font-family": "Arial, Helvetica, sans-serif",
      "font-size": FONT_SIZE,
    });
    Object.assign(this, { width, left, right: width - right });
    const legendHeight = this.drawLegend(legend);
    this.top = legendHeight + 10;
    this.height = height + legendHeight;
    this.bottom = this.height - bottom;
    this.node.setAttribute("viewBox", `0 0 ${width} ${this.height}`);
  }

  add(...nodes) {
    this.node.append(fill(svg("g"), nodes));
  }

  drawLegend(entries) {
    const needed = sum(entries.map(({ label }) => textWidth(label) + 26)) - 10;
    const start = Math.max(Math.min(this.left, this.width - needed - 1), 0);
    let [x, y] = [start, 0];
    for (const entry of entries) {
      const width = textWidth(entry.label) + 16;
      if (y === 0 || x + width > this.width) [x, y] = [start, y + 18];
      this.add(mark(x + 5, y - 8.5, entry), svgLabel(x + 15, y - 4, entry.label));
      x += width + 10;
    }
    return y;
  }

  x(value) {
    return this.left + this.across.share(value) * (this.right - this.left);
  }

  y(value) {
    return this.bottom - this.up.share(value) * (this.bottom - this.top);
  }

  /** The frame, with ticks and labels. It sets the scales of `x` and `y`. */
  axes(across, xLabel, up, yLabel) {
    Object.assign(this, { across, up });
    const { left, right, top, bottom } = this;
    const ticks = [
      ...across.ticks.map(({ value }) => `${pathThrough([[this.x(value), bottom]])}v4`),
      ...up.ticks.map(({ value }) => `${pathThrough([[left, this.y(value)]])}h-4`),
    ];
    const d = `M${left} ${top}H${right}V${bottom}H${left}z${ticks.join("")}`;
    const middle = { "text-anchor": "middle" };
    this.add(
      svg("path", { d, fill: "none", stroke: COLOURS.black }),
      across.ticks.map(({ value, text }) => svgLabel(this.x(value), bottom + 18, text, middle)),
      up.ticks.map(({ value, text }) =>
        svgLabel(left - 7, this.y(value) + 4.5, text, { "text-anchor": "end" }),
      ),
      svgLabel((left + right) / 2, bottom + 38, xLabel, middle),
      uprightLabel(13, (top + bottom) / 2, yLabel),
    );
  }

  /** Through pairs of values. */
  line(points, stroke, attributes = {}) {
    const d = pathThrough(points.map(([x, y]) => [this.x(x), this.y(y)]));
    this.add(svg("path", { d, fill: "none", stroke, ...attributes }));
  }

  /** The part of y = slope x that lies in the frame, dashed, with its label at the upper end. */
  guide(slope, label) {
    const from = Math.max(this.across.low, this.up.low / slope);
    const to = Math.min(this.across.high, this.up.high / slope);
    if (from >= to) return;
    this.line(
      [from, to].map((x) => [x, slope * x]),
      "#777777",
      { "stroke-dasharray": "5 4" },
    );
    if (!label) return;
    const y = Math.max(this.y(slope * to), this.top + 16);
    this.add(svgLabel(this.x(to) - 48, y, label, { "text-anchor": "end", fill: "#555555" }));
  }

  /** Each point has `x`, `y`, the `name` of its candidate, and may have a `colour` and a `tip`. */
  points(points, style) {
    const marks = points.map(({ x, y, name, tip, colour = style.colour }) =>
      mark(
        this.x(x),
        this.y(y),
        { ...style, colour },
        {
          "data-name": name,
          "data-tip": tip ?? `${significant(x, 4)}, ${significant(y, 4)}`,
        },
      ),
    );
    this.add(marks);
  }

  /** Lines of text in the upper left corner. */
  notes(lines) {
    this.add(lines.map((text, i) => svgLabel(this.left + 8, this.top + 18 + 16 * i, text)));
  }

  /** Needs a right margin of 80. Its `bands` are equal, and take the colour of their middle. */
  colourBar(scale, label, stops, bands = 48) {
    const [x, height] = [this.right + 12, this.bottom - this.top];
    const level = (share) => this.bottom - share * height;
    // Each band runs to the top and is covered by the next, which leaves no seams.
    const band = (i) => ({
      height: level(i / bands) - this.top,
      fill: blend(stops, (i + 0.5) / bands),
    });
    this.add(
      range(bands).map((i) => svg("rect", { x, y: this.top, width: 11, ...band(i) })),
      scale.ticks.map(({ value, text }) => svgLabel(x + 15, level(scale.share(value)) + 4.5, text)),
      uprightLabel(this.width - 6, (this.top + this.bottom) / 2, label),
    );
  }
}

/** A plot of series, each a style with `points` and, to be in the legend, a `label`. */
function scatter({ series, xLabel, yLabel, square = false, ...sheet }) {
  const drawn = series.filter(({ points }) => points.length > 0);
  if (drawn.length === 0) return null;
  const canvas = new Canvas({ legend: drawn.filter(({ label }) => label), ...sheet });
  const points = drawn.flatMap((one) => one.points);
  const xs = points.map(({ x }) => x);
  const ys = points.flatMap(({ y, error = 0 }) => [y - error, y + error]);
  const [across, up] = square
    ? [0, 1].map(() => scaleFor([...xs, ...ys], { wanted: 4 }))
    : [scaleFor(xs, { wanted: canvas.width / 75 }), scaleFor(ys, { wanted: canvas.height / 55 })];
  canvas.axes(across, xLabel, up, yLabel);
  for (const one of drawn) canvas.points(one.points, one);
  return canvas;
}

/** A square panel of one set of values against another that they should equal. */
function parityPanel(points, xLabel, yLabel, notes, width = 300) {
  const series = [{ colour: COLOURS.blue, points }];
  const canvas = scatter({ series, xLabel, yLabel, square: true, width, height: width - 20 });
  canvas?.guide(1);
  canvas?.notes(notes);
  return canvas;
}

function saveFigure(name, canvas) {
  const copy = canvas.node.cloneNode(true);
  for (const side of ["width", "height"])
    copy.setAttribute(side, `${((canvas[side] * COLUMN.mm) / COLUMN.width).toFixed(1)}mm`);
  download(`${name}.svg`, "image/svg+xml", new XMLSerializer().serializeToString(copy));
}

/** The card of a canvas, or nothing without one. `name` is also that of the saved file. */
function figure(name, title, canvas, caption) {
  if (!canvas) return null;
  canvas.node.setAttribute("aria-label", plainLabel(title));
  canvas.node.style.maxWidth = `${1.2 * canvas.width}px`;
  const save = html(
    "button",
    { class: "save", onclick: () => saveFigure(name, canvas) },
    "Save SVG",
  );
  return html(
    "figure",
    { "data-figure": name },
    html("div", { class: "title" }, html("h3", {}, richLabel(title)), save),
    canvas.node,
    caption && html("figcaption", {}, richLabel(caption)),
  );
}

/** Cards side by side under one heading, or nothing if there are none. */
function panels(title, caption, cards) {
  if (!cards.some(Boolean)) return null;
  return html(
    "div",
    { class: "group" },
    html("h3", {}, title),
    html("p", { class: "caption" }, richLabel(caption)),
    html("div", { class: "panels" }, cards),
  );
}

function sideBySide(...cards) {
  return cards.some(Boolean) ? html("div", { class: "columns" }, cards) : null;
}
