// The controls, and all that follows them. The page's address holds their state.
const controls = byId("controls");
const sliders = zeros.map((_, k) => {
  const [min, max] = [Math.floor(100 * bounds[0][k]) / 100, Math.ceil(100 * bounds[1][k]) / 100];
  const input = html("input", { type: "range", min, max, step: 0.01 });
  byId("sliders").append(html("label", {}, `α${k + 1}`, input, html("output", {})));
  return input;
});
const field = (placeholder, ariaLabel) =>
  html("input", { type: "number", step: "any", placeholder, ariaLabel });
const targetFields = regressions.map(({ name }) => {
  const input = field("target", `Target for ${name}`);
  byId("outcomes").append(html("div", {}, html("span", {}, name), html("output", {}), input));
  return input;
});
const contextFields = contexts.map(({ name }) => {
  const input = field("context", `Context ${name}`);
  byId("contexts").append(html("div", {}, html("span", {}, name), html("output", {}), input));
  return input;
});
const planeFields = ["across", "up"].map((id) => {
  byId(id).append(...zeros.map((_, k) => html("option", { value: k }, `α${k + 1}`)));
  return byId(id);
});
const typed = (fields) =>
  fields.map(({ valueAsNumber: value }) => (Number.isFinite(value) ? value : null));
const noTargets = regressions.map(() => null);

/** The state that the address holds. What is missing or unusable there is as on a fresh page. */
function readAddress() {
  const words = new URLSearchParams(location.hash.slice(1));
  const list = (name, usual, usable = Number.isFinite) => {
    const values = (words.get(name) ?? "").split(",").map((word) => (word ? Number(word) : NaN));
    return usual.map((value, k) => (usable(values[k]) ? values[k] : value));
  };
  return {
    alpha: list("alpha", typical).map((value, k) =>
      clamp(value, Number(sliders[k].min), Number(sliders[k].max)),
    ),
    targets: list("targets", noTargets),
    context: list(
      "context",
      contexts.map(() => null),
    ),
    plane: list("plane", [0, 1].slice(0, zeros.length), (k) => k in zeros),
    demo: list("demo", [null], (index) => index in data.demos)[0],
    axis: words.get("axis") === "time" ? "time" : "phase",
  };
}

function writeAddress(method) {
  const entries = Object.entries(state).filter(([, value]) =>
    [value].flat().some((part) => part !== null),
  );
  history[method](
    null,
    "",
    `#${entries.map(([name, value]) => `${name}=${encodeURIComponent(value).replaceAll("%2C", ",")}`).join("&")}`,
  );
}

let state;
let jointCharts = { axis: null };
let showOnStage = () => {};
let pendingWrite;

/** Changes the state. A `step` gets its own place in the browser's history. */
function choose(change, step = true) {
  clearTimeout(pendingWrite);
  if (step) writeAddress("replaceState");
  state = { ...state, ...(change.alpha && { targets: noTargets }), ...change };
  state.alpha = state.alpha.map((value) => Number(value.toFixed(3)));
  // Browsers refuse to rewrite the address as often as a slider moves.
  if (step) writeAddress("pushState");
  else pendingWrite = setTimeout(writeAddress, 200, "replaceState");
  draw();
}

function drawOutcomes({ alpha, targets, context }) {
  const remarks = [];
  const fill = (input, value, text) => {
    if (typed([input])[0] !== value) input.value = value ?? "";
    input.previousSibling.value = text;
  };
  const outside = (value, [low, high]) => value !== null && (value < low || value > high);
  regressions.forEach((regression, k) => {
    const { mean, std } = predict(regression, alpha, context);
    const { name, range } = regression;
    fill(targetFields[k], targets[k], withError(mean, std));
    if (
      targets[k] !== null &&
      Math.abs(mean - targets[k]) > Math.max(0.1 * std, 0.01 * regression.spread)
    ) {
      remarks.push(`No α like the demonstrations' is predicted to give ${name} = ${targets[k]}.`);
    } else if (outside(targets[k], range)) {
      remarks.push(
        `This target is beyond the demonstrations (${range.map((v) => figure(v)).join(" to ")}).`,
      );
    }
  });
  meantFor(alpha).forEach((own, k) => {
    const { name, centre, scale, range } = contexts[k];
    fill(contextFields[k], context[k], figure(context[k] ?? centre + scale * own));
    if (outside(context[k], range)) remarks.push(`This ${name} is beyond the demonstrations.`);
  });
  byId("reach").textContent = remarks.join(" ");
}

function drawShown(demo) {
  const measured = (names, values) =>
    names.flatMap((name, k) => (values[k] === null ? [] : [`${name} = ${figure(values[k], 6)}`]));
  byId("shown").hidden = !demo;
  if (!demo) return;
  const facts = [
    ...measured(summary.outcomes, demo.outcomes),
    ...measured(summary.context, demo.context),
  ];
  byId("shown").textContent =
    `${demo.name}, as it was taught: ${[`${demo.duration.toFixed(2)}\u00a0s`, ...facts].join(", ")}`;
}

function draw() {
  const { alpha, demo } = state;
  sliders.forEach((slider, k) => {
    slider.value = alpha[k];
    slider.nextSibling.value = alpha[k].toFixed(2);
  });
  state.plane.forEach((k, i) => (planeFields[i].value = k));
  for (const radio of document.getElementsByName("axis"))
    radio.checked = radio.value === state.axis;
  byId("duration").value = `${timeLaw(alpha).duration.toFixed(2)} s`;
  const { kind, text } = verdictOn(alpha);
  Object.assign(byId("verdict"), { className: kind, textContent: text });
  const { model, robot } = data.words;
  const values = `--alpha ${alpha.map((value) => value.toFixed(3)).join(" ")}`;
  byId("command").textContent = robot
    ? `primos execute --sim --dry-run --model ${model} --robot ${robot} ${values}`
    : `primos decode ${model} ${values} -o movement.csv`;
  drawOutcomes(state);
  drawShown(data.demos[demo]);
  if (jointCharts.axis !== state.axis) jointCharts = makeJointCharts(state.axis);
  jointCharts.charts.forEach(({ update }) => update(alpha, demo));
  drawMap(state, choose);
  showOnStage(alpha, demo);
}

function startExplorer() {
  const follow = () => {
    clearTimeout(pendingWrite);
    state = readAddress();
    draw();
  };
  const solve = () => {
    const [targets, context] = [targetFields, contextFields].map(typed);
    const free = [...targets, ...context].every((value) => value === null);
    choose(
      { alpha: free ? state.alpha : alphaFor(targets, context), targets, context, demo: null },
      false,
    );
  };
  sliders.forEach((slider, k) => {
    slider.oninput = () =>
      choose({ alpha: withComponent(state.alpha, k, slider.valueAsNumber) }, false);
    slider.onchange = () => writeAddress("replaceState");
  });
  [...targetFields, ...contextFields].forEach((input) => (input.oninput = solve));
  for (const select of planeFields) {
    select.onchange = () => {
      const plane = planeFields.map(({ value }) => Number(value));
      choose({ plane: plane[0] === plane[1] ? [...state.plane].reverse() : plane }, false);
    };
  }
  for (const radio of document.getElementsByName("axis"))
    radio.onchange = () => choose({ axis: radio.value }, false);
  byId("typical").onclick = () =>
    choose({ alpha: typical, context: contexts.map(() => null), demo: null });
  controls.onsubmit = (event) => event.preventDefault();
  addEventListener("popstate", follow);
  addEventListener("pageshow", follow);
  follow();
}
