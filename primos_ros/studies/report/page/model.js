const data = JSON.parse(byId("data").textContent);
const { summary, timing, styles, bounds, feasibility } = data;
const even = data.mean[0].map((_, i, all) => i / (all.length - 1));
const zeros = data.components.map(() => 0);
const axis = (k) => zeros.map((_, i) => Number(i === k));
const withComponent = (alpha, k, value) => alpha.map((old, i) => (i === k ? value : old));
const typical = styles.length > 1 ? styles[0].mean : zeros;
const isOutlier = (demo) => summary.outliers.includes(demo.name);
const jointTitle = (name) =>
  summary.grippers.includes(name) ? `${name}, as recorded` : `${name}, rad`;

/** One joint's positions at even phases. */
function pathOf(alpha, joint) {
  return alpha.reduce(
    (path, value, k) => plus(path, data.components[k][joint], value),
    data.mean[joint],
  );
}

/** The duration of α and its phases at even times: the model's time law. */
function timeLaw(alpha) {
  const [duration, ...paces] = timing.mean.map((mean, k) => {
    const change = dot(alpha, column(timing.slopes, k));
    const taught = clamp(change, -timing.reach[k], timing.reach[k]);
    return Math.exp(mean + taught + timing.beyond * Math.tanh((change - taught) / timing.beyond));
  });
  const phases = even.map((_, i) => dot(paces, column(timing.ramps, i)));
  return { duration, phases: scaled(phases, 1 / phases.at(-1)) };
}

/** Values at even phases, as a curve against seconds. */
function inSeconds(values, { duration, phases }) {
  return { x: scaled(even, duration), y: phases.map((phase) => readAt(values, phase)) };
}

/** The numbers of the styles, from the one that holds α or comes closest, with α's excess. */
function stylesByNearness(alpha) {
  const ranked = styles.map(({ normals, limits, mean }, number) => ({
    number,
    excess: Math.max(0, ...normals.map((normal, k) => dot(normal, alpha) - limits[k])),
    distance: Math.hypot(...plus(alpha, mean, -1)),
  }));
  return ranked.sort((a, b) => a.excess - b.excess || a.distance - b.distance);
}

/** Whether α can be executed: {kind, text}, where kind is "gap", "refused", "fine" or "unchecked". */
function verdictOn(alpha) {
  const [own, next] = stylesByNearness(alpha);
  if (own.excess > 0) {
    const [first, second] = [own.number + 1, next.number + 1].sort((a, b) => a - b);
    const text = `This α lies between styles ${first} and ${second}, where no demonstration went. The planner refuses it.`;
    return { kind: "gap", text };
  }
  const style = styles.length > 1 ? `This α belongs to style ${own.number + 1}. ` : "";
  if (!feasibility) {
    return {
      kind: "unchecked",
      text: `${style}Without a robot, limits and collisions are not checked.`,
    };
  }
  const [lower, upper] = feasibility.bounds;
  const past = alpha.findIndex((value, k) => value < lower[k] || value > upper[k]);
  if (past >= 0) {
    return { kind: "refused", text: `Infeasible: α${past + 1} is far from anything demonstrated.` };
  }
  const exact = feasibility.exact.find((known) =>
    known.alpha.every((v, k) => Math.abs(v - alpha[k]) < 1e-3),
  );
  if (exact?.reason) return { kind: "refused", text: `Infeasible. ${exact.reason}` };
  if (exact) return { kind: "fine", text: `${style}The planner accepts it.` };
  const wall = feasibility.walls.find(
    (w) => w.style === own.number && dot(w.normal, alpha) > w.limit,
  );
  if (wall) {
    return {
      kind: "refused",
      text: `Probably infeasible. For a similar α, the planner says: ${wall.reason}`,
    };
  }
  return { kind: "fine", text: `${style}The planner will probably accept it.` };
}
