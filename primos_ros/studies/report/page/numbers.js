"use strict";

const sum = (values) => values.reduce((a, b) => a + b, 0);
const dot = (a, b) => a.reduce((total, value, i) => total + value * b[i], 0);
const column = (rows, i) => rows.map((row) => row[i]);
const scaled = (values, factor) => values.map((value) => value * factor);
/** a + factor · b */
const plus = (a, b, factor = 1) => a.map((value, i) => value + factor * b[i]);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const least = (items, cost) => items.reduce((a, b) => (cost(b) < cost(a) ? b : a));

const percent = (share) => `${(100 * share).toFixed(1)}%`;
const figure = (value, digits = 3) =>
  value === null ? "–" : String(Number(value.toPrecision(digits)));
const mrad = (rad) => (rad === null ? "–" : (1000 * rad).toFixed(1));

/** Such as "98.2 ± 4.1": both to the error's second digit. */
function withError(value, error) {
  const scale = Math.max(error, 1e-4 * Math.abs(value), 1e-8);
  const decimals = Math.max(1 - Math.floor(Math.log10(scale)), 0);
  return `${value.toFixed(decimals)} ± ${error.toFixed(decimals)}`;
}

/** Evenly spaced values, read at a share from 0 to 1. */
function readAt(values, share) {
  const place = share * (values.length - 1);
  const before = Math.min(Math.floor(place), values.length - 2);
  return values[before] + (place - before) * (values[before + 1] - values[before]);
}

function extent(values) {
  const low = values.reduce((a, b) => Math.min(a, b));
  const high = values.reduce((a, b) => Math.max(a, b));
  const room = Math.max(0.002 - (high - low), 0) / 2; // a joint that never moves still gets an axis
  return [low - room, high + room];
}
