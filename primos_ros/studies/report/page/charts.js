const byId = (id) => document.getElementById(id);

/** An HTML element. Strings among the children become text, never markup. */
function html(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** The class that gives a style its colour. */
const styleClass = (number) => `style-${number % 5}`;

function ticks([low, high]) {
  const rough = (high - low) / 5;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(low / step);
  const count = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length: count }, (_, i) => Number(((first + i) * step).toPrecision(8)));
}

/** The outline of mean ± 1.96 standard deviations, as a curve. */
function band(x, mean, std, kind = "") {
  const [upper, lower] = [1.96, -1.96].map((factor) => plus(mean, std, factor));
  return {
    x: [...x, ...[...x].reverse()],
    y: [...upper, ...lower.reverse()],
    kind: `band ${kind}`,
  };
}

/** A figure with fixed axes over the ranges `xs` and `ys`. What is drawn beyond them is cut off. */
function frame(title, unit, xs, ys, height = 175) {
  const [left, right, top, bottom] = [42, 288, 6, height - 27];
  const px = (x) => (left + ((right - left) * (x - xs[0])) / (xs[1] - xs[0])).toFixed(1);
  const py = (y) => (bottom - ((bottom - top) * (y - ys[0])) / (ys[1] - ys[0])).toFixed(1);
  const picture = svg("svg", { viewBox: `0 0 300 ${height}`, role: "img", "aria-label": title });
  for (const y of ticks(ys)) {
    picture.append(svg("line", { x1: left, x2: right, y1: py(y), y2: py(y) }));
    picture.append(svg("text", { x: left - 4, y: py(y), dy: 3, "text-anchor": "end" }, y));
  }
  for (const x of ticks(xs)) {
    picture.append(svg("text", { x: px(x), y: bottom + 12, "text-anchor": "middle" }, x));
  }
  picture.append(svg("text", { x: right, y: bottom + 24, "text-anchor": "end" }, unit));
  const box = { x: left, y: top - 2, width: right - left + 2, height: bottom - top + 4 };
  const area = svg("svg", { ...box, viewBox: Object.values(box).join(" ") });
  picture.append(area);
  const outline = ({ x, y }) => `M${x.map((value, i) => `${px(value)},${py(y[i])}`).join("L")}`;
  return {
    figure: html("figure", {}, html("figcaption", {}, title), picture),
    picture,
    area,
    px,
    py,
    outline,
    /** Adds a curve {x, y, kind, name}, and returns its element. */
    draw: (curve) =>
      area.appendChild(
        svg(
          "path",
          { d: outline(curve), class: curve.kind ?? "" },
          svg("title", {}, curve.name ?? ""),
        ),
      ),
    /** The values under a pointer. */
    valuesAt({ clientX, clientY }) {
      const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(
        picture.getScreenCTM().inverse(),
      );
      const shares = [(x - left) / (right - left), (bottom - y) / (bottom - top)];
      return [xs, ys].map((range, k) => readAt(range, clamp(shares[k], 0, 1)));
    },
  };
}

/** A figure of curves whose axes just hold them, unless `ys` is given. */
function chart(title, unit, curves, ys = extent(curves.flatMap((curve) => curve.y))) {
  const { figure, draw } = frame(title, unit, extent(curves.flatMap((curve) => curve.x)), ys);
  curves.forEach(draw);
  return figure;
}
