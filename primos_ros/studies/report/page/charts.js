"use strict";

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

function extent(values) {
  const low = values.reduce((a, b) => Math.min(a, b));
  const high = values.reduce((a, b) => Math.max(a, b));
  const room = Math.max(0.002 - (high - low), 0) / 2; // a joint that never moves still gets an axis
  return [low - room, high + room];
}

function ticks([low, high]) {
  const rough = (high - low) / 5;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(low / step);
  const count = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length: count }, (_, i) => Number(((first + i) * step).toPrecision(8)));
}

/** The outline of mean ± 1.96 standard deviations, as a curve. */
function band(x, mean, std) {
  const edge = (sign) => mean.map((value, i) => value + sign * 1.96 * std[i]);
  return { x: [...x, ...[...x].reverse()], y: [...edge(1), ...edge(-1).reverse()], kind: "band" };
}

/** A figure of curves {x, y, kind, name}. */
function chart(title, unit, curves) {
  const [left, right, top, bottom] = [42, 288, 6, 148];
  const [xs, ys] = ["x", "y"].map((axis) => extent(curves.flatMap((curve) => curve[axis])));
  const px = (x) => (left + ((right - left) * (x - xs[0])) / (xs[1] - xs[0])).toFixed(1);
  const py = (y) => (bottom - ((bottom - top) * (y - ys[0])) / (ys[1] - ys[0])).toFixed(1);
  const picture = svg("svg", { viewBox: "0 0 300 175", role: "img", "aria-label": title });
  for (const y of ticks(ys)) {
    picture.append(svg("line", { x1: left, x2: right, y1: py(y), y2: py(y) }));
    picture.append(svg("text", { x: left - 4, y: py(y), dy: 3, "text-anchor": "end" }, y));
  }
  for (const x of ticks(xs)) {
    picture.append(svg("text", { x: px(x), y: bottom + 12, "text-anchor": "middle" }, x));
  }
  picture.append(svg("text", { x: right, y: bottom + 24, "text-anchor": "end" }, unit));
  for (const { x, y, kind = "", name = "" } of curves) {
    const d = `M${x.map((value, i) => `${px(value)},${py(y[i])}`).join("L")}`;
    picture.append(svg("path", { d, class: kind }, svg("title", {}, name)));
  }
  return html("figure", {}, html("figcaption", {}, title), picture);
}

