// The parts of the page that do not follow the sliders.

/** A table whose cells name their column, so that a narrow screen can show each row as a card. */
function fillTable(id, header, rows) {
  const cell = (content, k) => {
    const element = html("td", {}, content);
    element.dataset.label = header[k];
    return element;
  };
  const lines = rows.map((cells) => html("tr", {}, ...cells.map(cell)));
  const head = html("tr", {}, ...header.map((name) => html("th", { scope: "col" }, name)));
  byId(id).append(html("thead", {}, head), html("tbody", {}, ...lines));
  return lines;
}

function showFacts() {
  const facts = [
    ["Demonstrations", summary.demonstrations],
    ["Joints", summary.joint_names.length],
    ["Components", summary.n_components],
    ["Explained variance", percent(sum(summary.explained_variance))],
    ["Styles", styles.length],
    ["Outliers", summary.outliers.length],
    ["Rollouts", data.rollouts.length],
  ];
  byId("id").textContent = summary.id;
  for (const [term, value] of facts) {
    byId("facts").append(html("div", {}, html("dt", {}, term), html("dd", {}, value)));
  }
  byId("why").textContent = `Components: ${summary.n_components} (${summary.why_components}).`;
  byId("warnings").append(...summary.warnings.map((warning) => html("li", {}, warning)));
}

function showLegend() {
  const entry = (kind, text) => html("li", {}, html("span", { className: `key ${kind}` }), text);
  const named = (names, number) =>
    `Style ${number + 1}: ${names.length} demonstrations, such as ${names[0]}`;
  byId("legend").append(
    entry("chosen", "The movement of the chosen α"),
    ...summary.styles.map((names, k) =>
      entry(styleClass(k), styles.length > 1 ? named(names, k) : "Demonstrations"),
    ),
    ...(summary.outliers.length ? [entry("outlier", "Outliers")] : []),
  );
}

function judgement(error, yardstick) {
  if (yardstick < 1e-12) return "It never varied.";
  const share = `${Math.round((100 * error) / yardstick)}% of the error of guessing`;
  if (error < 0.4 * yardstick) return `Good: ${share}.`;
  if (error < 0.7 * yardstick) return `Fair: ${share}.`;
  if (error < 0.95 * yardstick) return `Weak: ${share}. More demonstrations would help.`;
  return "No better than guessing the mean. Do not rely on it.";
}

function showErrors() {
  const held = data.held_out;
  const row = (name, pair, format) => [
    name,
    ...pair.map((value) => format(value)),
    judgement(...pair),
  ];
  const unmeasured = (name) => [name, "–", "–", held.remark];
  const motion = [
    ["Error on the demonstrations, mrad", held.fitted],
    ["Held-out error, mrad", held.in_progress],
    ["Held-out path error, mrad", held.path],
  ];
  fillTable(
    "errors",
    ["Error", "This model", "Guessing the mean", "Verdict"],
    [
      ...motion.map(([name, pair]) => (pair ? row(name, pair, mrad) : unmeasured(name))),
      ...held.outcomes.map(([name, ...pair]) => row(`Held-out error of ${name}`, pair, figure)),
    ],
  );
}

function showComponents() {
  const sweep = Array.from({ length: 25 }, (_, i) => i / 4 - 3);
  const outcomes = regressions
    .filter(({ spread }) => spread > 0)
    .map((regression) => {
      const rows = zeros.map((_, k) =>
        sweep.map((v) => predict(regression, withComponent(typical, k, v))),
      );
      const bands = rows.map((row) => band(sweep, column(row, "mean"), column(row, "std")));
      // One scale for all components, so that a flat line looks flat.
      return { name: regression.name, rows, bands, scale: extent(column(bands, "y").flat()) };
    });
  data.components.forEach((curves, k) => {
    const ends = [-2, 2].map((value) => withComponent(typical, k, value));
    const laws = ends.map(timeLaw);
    const moved = summary.joint_names
      .map((name, joint) => ({ name, joint, size: 4 * Math.max(...curves[joint].map(Math.abs)) }))
      .filter(({ name }) => !summary.grippers.includes(name))
      .sort((a, b) => b.size - a.size)
      .slice(0, outcomes.length ? 2 : 3);
    const charts = moved.map(({ name, joint }) => {
      const pair = ends.map((alpha, i) => ({
        ...inSeconds(pathOf(alpha, joint), laws[i]),
        kind: i ? "" : "less",
      }));
      return chart(jointTitle(name), "seconds", pair);
    });
    for (const { name, rows, bands, scale } of outcomes) {
      charts.push(
        chart(name, `α${k + 1}`, [bands[k], { x: sweep, y: column(rows[k], "mean") }], scale),
      );
    }
    const change = (values) => `${figure(values[0])} → ${figure(values[1])}`;
    const effects = [
      ...moved.map(({ name, size }) => `${name}: up to ${figure(size)} rad`),
      `Duration: ${change(column(laws, "duration"))} s`,
      ...outcomes.map(
        ({ name, rows }) =>
          `${name}: ${change([-2, 2].map((v) => rows[k][sweep.indexOf(v)].mean))}`,
      ),
    ];
    const share = summary.explained_variance[k];
    const words = html("div", {}, html("h3", {}, `α${k + 1}: ${percent(share)} of the variance`));
    words.append(html("meter", { value: share }), ...effects.map((text) => html("div", {}, text)));
    byId("components").append(
      html(
        "section",
        { className: "component" },
        words,
        html("div", { className: "charts" }, ...charts),
      ),
    );
  });
}

function showDemonstrations() {
  const several = styles.length > 1;
  const header = [
    "Name",
    "",
    ...(several ? ["Style"] : []),
    "Seconds",
    ...summary.outcomes,
    ...summary.context,
  ];
  const rows = data.demos.map((demo, index) => {
    const show = html("button", { type: "button", ariaLabel: `Show ${demo.name}` }, "Show");
    show.onclick = () => {
      choose({ alpha: demo.alpha, context: contexts.map(() => null), demo: index });
      byId("movement").scrollIntoView();
      byId("shown").focus({ preventScroll: true });
    };
    const style = html(
      "span",
      {},
      html("span", { className: `key ${styleClass(demo.style)}` }),
      demo.style + 1,
    );
    return [
      isOutlier(demo) ? `${demo.name} (outlier)` : demo.name,
      show,
      ...(several ? [style] : []),
      demo.duration.toFixed(2),
      ...[...demo.outcomes, ...demo.context].map((value) => figure(value, 6)),
      mrad(demo.error),
      mrad(demo.held_out),
      ...demo.alpha.map((value) => value.toFixed(2)),
    ];
  });
  const lines = fillTable(
    "demos",
    [...header, "Error, mrad", "Held out, mrad", ...zeros.map((_, k) => `α${k + 1}`)],
    rows,
  );
  lines.forEach((line, index) => line.classList.toggle("outlier", isOutlier(data.demos[index])));
  if (data.demos.length < summary.demonstrations) {
    byId("listed").textContent =
      `This page draws and lists ${data.demos.length} of the ${summary.demonstrations}: ` +
      "the outliers, and the first of each style.";
  }
}
