const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const { summary, timing } = data;
const even = data.mean[0].map((_, i, all) => i / (all.length - 1));
const zeros = data.components.map(() => 0);
const dot = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);
const column = (rows, i) => rows.map((row) => row[i]);
const scaled = (values, factor) => values.map((value) => value * factor);
const mrad = (rad) => (rad === null ? "–" : (1000 * rad).toFixed(1));
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const figure = (value) => (value === null ? "–" : String(Number(value.toPrecision(3))));
const isOutlier = (demo) => summary.outliers.includes(demo.name);

/** One joint's positions at even phases. */
function pathOf(alpha, joint) {
  const curves = column(data.components, joint);
  return data.mean[joint].map((value, i) => value + dot(alpha, column(curves, i)));
}

/** The duration of α and its phases at even times: the model's time law. */
function timeLaw(alpha) {
  const [duration, ...paces] = timing.mean.map((mean, k) => {
    const change = dot(alpha, column(timing.slopes, k));
    const taught = Math.min(Math.max(change, -timing.reach[k]), timing.reach[k]);
    return Math.exp(mean + taught + timing.beyond * Math.tanh((change - taught) / timing.beyond));
  });
  const phases = even.map((_, i) => dot(paces, column(timing.ramps, i)));
  return { duration, phases: scaled(phases, 1 / phases.at(-1)) };
}

/** Values at even phases, as a curve against seconds. */
function inSeconds(values, { duration, phases }) {
  const y = phases.map((phase) => {
    const place = phase * (values.length - 1);
    const before = Math.min(Math.floor(place), values.length - 2);
    return values[before] + (place - before) * (values[before + 1] - values[before]);
  });
  return { x: scaled(even, duration), y };
}

const sliders = zeros.map((_, k) => {
  const reach = Math.ceil(Math.max(3, ...data.demos.map((demo) => Math.abs(demo.alpha[k]))));
  const input = html("input", { type: "range", min: -reach, max: reach, step: 0.01 });
  input.defaultValue = 0;
  byId("sliders").append(html("label", {}, `α${k + 1}`, input, html("output", {})));
  return input;
});

function drawMovement() {
  const alpha = sliders.map((slider) => slider.valueAsNumber);
  const byTime = byId("controls").elements.axis.value === "time";
  const [law, meanLaw] = [timeLaw(alpha), timeLaw(zeros)];
  const curve = (values, when) => (byTime ? inSeconds(values, when) : { x: even, y: values });
  const charts = summary.joint_names.map((name, joint) => {
    const [mean, std] = [data.mean, data.std].map((rows) => curve(rows[joint], meanLaw));
    const demos = data.demos.map((demo) => ({
      x: byTime ? scaled(even, demo.duration) : even,
      y: (byTime ? demo.recorded : demo.path)[joint],
      kind: isOutlier(demo) ? "outlier" : "demo",
      name: demo.name,
    }));
    const chosen = { ...curve(pathOf(alpha, joint), law), kind: "chosen" };
    const curves = [band(mean.x, mean.y, std.y), ...demos, chosen];
    return chart(`${name}, rad`, byTime ? "seconds" : "phase", curves);
  });
  byId("joints").replaceChildren(...charts);
  sliders.forEach((slider, k) => (slider.nextSibling.value = alpha[k].toFixed(2)));
  byId("duration").value = `${law.duration.toFixed(2)} s`;
  byId("command").textContent = `primos execute --dry-run --alpha ${alpha.join(" ")}`;
}

function showFacts() {
  const held = data.held_out;
  const explained = summary.explained_variance.reduce((a, b) => a + b);
  const facts = [
    ["Demonstrations", summary.demonstrations],
    ["Joints", summary.joint_names.length],
    ["Components", summary.n_components],
    ["Explained variance", percent(explained)],
    ["Error, mrad", mrad(summary.rmse)],
    ["Held-out error, mrad", mrad(held.in_progress)],
    ["Held-out path error, mrad", mrad(held.path)],
    ...held.outcomes.map(([name, rmse]) => [`Held-out error of ${name}`, figure(rmse)]),
    ["Outliers", summary.outliers.length],
  ];
  byId("id").textContent = summary.id;
  for (const [term, value] of facts) {
    byId("facts").append(html("div", {}, html("dt", {}, term), html("dd", {}, value)));
  }
  byId("remarks").textContent =
    `Number of components: ${summary.why_components}. Errors are root mean squares at equal ` +
    `shares of the duration; the path error ignores timing. Held out: ${held.remark}`;
  byId("warnings").append(...summary.warnings.map((warning) => html("li", {}, warning)));
}

function showComponent(curves, k) {
  const ends = [-2, 2].map((value) => zeros.map((_, i) => (i === k ? value : 0)));
  const laws = ends.map(timeLaw);
  const moved = curves
    .map((curve, joint) => ({ joint, size: 4 * Math.max(...curve.map(Math.abs)) }))
    .sort((a, b) => b.size - a.size)
    .slice(0, data.outcomes.length ? 2 : 3);
  const joints = moved.map(({ joint }) => {
    const pair = ends.map((alpha, i) => ({
      ...inSeconds(pathOf(alpha, joint), laws[i]),
      kind: i ? "" : "less",
    }));
    return chart(`${summary.joint_names[joint]}, rad`, "seconds", pair);
  });
  const outcomes = data.outcomes.map(({ name, mean, std }) => {
    // One scale for all components, so that a flat line looks flat.
    const scale = extent(mean.flatMap((row, i) => band(data.sweep, row, std[i]).y));
    const frame = scale.map((y) => ({ x: [0], y: [y] }));
    const line = { x: data.sweep, y: mean[k] };
    return chart(name, `α${k + 1}`, [band(data.sweep, mean[k], std[k]), line, ...frame]);
  });
  const change = (values) => `${figure(values[0])} → ${figure(values[1])}`;
  const atEnds = (row) => [-2, 2].map((value) => row[data.sweep.indexOf(value)]);
  const effects = [
    ...moved.map(({ joint, size }) => `${summary.joint_names[joint]}: up to ${figure(size)} rad`),
    `Duration: ${change(column(laws, "duration"))} s`,
    ...data.outcomes.map(({ name, mean }) => `${name}: ${change(atEnds(mean[k]))}`),
  ];
  const share = summary.explained_variance[k];
  const words = html("div", {}, html("h3", {}, `α${k + 1}: ${percent(share)} of the variance`));
  words.append(html("meter", { value: share }), ...effects.map((text) => html("div", {}, text)));
  const charts = html("div", { className: "charts" }, ...joints, ...outcomes);
  byId("components").append(html("section", { className: "component" }, words, charts));
}

function showDemonstrations() {
  const row = (tag, cells) => html("tr", {}, ...cells.map((cell) => html(tag, {}, cell)));
  const alphas = zeros.map((_, k) => `α${k + 1}`);
  const errors = ["Error, mrad", "Held out, mrad"];
  byId("demos").append(row("th", ["Name", "Seconds", ...summary.outcomes, ...errors, ...alphas, ""]));
  for (const demo of data.demos) {
    const show = html("button", { type: "button" }, "Show");
    show.onclick = () => {
      sliders.forEach((slider, k) => (slider.value = demo.alpha[k]));
      drawMovement();
      byId("joints").scrollIntoView();
    };
    const line = row("td", [
      isOutlier(demo) ? `${demo.name} (outlier)` : demo.name,
      demo.duration.toFixed(2),
      ...demo.outcomes.map((value) => (value === null ? "–" : Number(value.toPrecision(6)))),
      mrad(demo.error),
      mrad(demo.held_out),
      ...demo.alpha.map((value) => value.toFixed(2)),
      show,
    ]);
    line.classList.toggle("outlier", isOutlier(demo));
    byId("demos").append(line);
  }
  if (data.demos.length < summary.demonstrations) {
    byId("listed").textContent =
      `This page draws and lists ${data.demos.length} of the ${summary.demonstrations}: ` +
      "the outliers and the first.";
  }
}

byId("controls").oninput = drawMovement;
byId("controls").onreset = () => setTimeout(drawMovement); // the values change after the event
showFacts();
drawMovement();
data.components.forEach(showComponent);
showDemonstrations();
