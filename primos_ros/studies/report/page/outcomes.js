// The model's outcome regressions. `context` and `targets` are lists with null for "not given".
const { outcomes: regressions, contexts, origin } = data.regression;

/** A given context in standard deviations, as far as the model follows a trend. */
function standardised(value, { range: [low, high], centre, scale }) {
  const room = data.regression.beyond * (high - low);
  return (clamp(value, low - room, high + room) - centre) / scale;
}

/** The standardised contexts in which the teacher would have shown α. */
const meantFor = (alpha) => contexts.map(({ slopes }) => dot(plus(alpha, origin, -1), slopes));

function inputsOf(alpha, context) {
  const own = meantFor(alpha);
  return [
    ...alpha,
    ...contexts.map((c, k) => (context[k] === null ? own[k] : standardised(context[k], c))),
  ];
}

function kernel({ scales, steepest }, a, b) {
  const apart = plus(a, b, -1);
  const terms = [
    1,
    dot(a, b) / a.length,
    Math.exp((-0.5 * dot(apart, apart)) / a.length),
    Math.exp(-0.5 * dot(apart, steepest) ** 2),
  ];
  return dot(
    terms,
    scales.map((scale) => scale ** 2),
  );
}

/** An outcome's `mean` and the `std` of one more measurement; `trend` ignores its floor. */
function predict(regression, alpha, context = contexts.map(() => null)) {
  const { inputs, level, coefficients, whitener, noise, floor } = regression;
  const at = inputsOf(alpha, context);
  const cross = inputs.map((row) => kernel(regression, at, row));
  const unsure = whitener
    ? kernel(regression, at, at) - sum(whitener.map((row) => dot(row, cross) ** 2))
    : 0;
  const trend = level + dot(cross, coefficients);
  const variance = ((Math.max(unsure, 0) + noise ** 2) * inputs.length) / (inputs.length - 2);
  return { trend, mean: Math.max(trend, floor ?? -Infinity), std: Math.sqrt(variance) };
}

/** A Gaussian {mean, covariance} once slopes · α is seen to be `value`, with that variance. */
function observed({ mean, covariance }, { slopes, value, variance }) {
  const shared = covariance.map((row) => dot(row, slopes));
  const gain = scaled(shared, 1 / (dot(shared, slopes) + variance));
  return {
    mean: plus(mean, gain, value - dot(slopes, mean)),
    covariance: covariance.map((row, i) => plus(row, shared, -gain[i])),
  };
}

/** The likeliest α of a style under linear equations. Each wall that it would pass holds it. */
function likeliest(style, equations) {
  const walls = [
    ...style.normals.map((slopes, k) => ({ slopes, value: style.limits[k] - 2e-3 })),
    ...zeros.flatMap((_, k) => [
      { slopes: axis(k), value: bounds[1][k] },
      { slopes: scaled(axis(k), -1), value: -bounds[0][k] },
    ]),
  ];
  let belief = equations.reduce(observed, style);
  for (let round = 0; round < zeros.length; round++) {
    const room = (wall) => wall.value - dot(wall.slopes, belief.mean);
    const wall = least(walls, room);
    if (room(wall) > -1e-4) break;
    belief = observed(belief, { ...wall, variance: 1e-14 });
  }
  return belief.mean;
}

/** The most ordinary α, within a style, that suits the context and is predicted to give the targets. */
function alphaFor(targets, context) {
  const suiting = contexts.flatMap((c, k) => {
    if (context[k] === null) return [];
    const value = standardised(context[k], c) + dot(c.slopes, origin);
    return [{ slopes: c.slopes, value, variance: c.unexplained }];
  });
  const wanted = (alpha) =>
    regressions.flatMap((regression, k) => {
      if (targets[k] === null) return [];
      const spread = regression.spread || 1;
      const trend = (at) => predict({ ...regression, whitener: null }, at, context).trend / spread;
      const here = trend(alpha);
      const slopes = zeros.map((_, i) => (trend(plus(alpha, axis(i), 1e-4)) - here) / 1e-4);
      const missing = clamp(targets[k] / spread - here, -100, 100);
      return [{ slopes, value: missing + dot(slopes, alpha), variance: 1e-6 }];
    });
  const solutions = styles.map((style) => {
    let alpha = style.mean;
    for (let round = 0; round < 30; round++) {
      const step = plus(likeliest(style, [...suiting, ...wanted(alpha)]), alpha, -1);
      alpha = plus(alpha, step, 0.7 / Math.max(1, ...step.map(Math.abs)));
    }
    const misses = [...suiting, ...wanted(alpha)].map(
      ({ slopes, value, variance }) => (value - dot(slopes, alpha)) ** 2 / Math.max(variance, 4e-4),
    );
    const oddness = alpha.map((value, k) => (value - style.mean[k]) ** 2 / style.covariance[k][k]);
    return { alpha, cost: sum(misses) + sum(oddness) - 2 * Math.log(style.size) };
  });
  return least(solutions, (solution) => solution.cost).alpha;
}
