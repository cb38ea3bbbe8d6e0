const MAP_CELLS = 48;

/** Two components of α as a plane, with the demonstrations, the rollouts and what is refused. */
function drawMap({ alpha, plane: [across, up], demo: shown }, choose) {
  const line = up === undefined; // with one component, the second axis is the duration
  const height = (at) => (line ? timeLaw(at).duration : at[up]);
  const range = (k) => [bounds[0][k] - 0.2, bounds[1][k] + 0.2];
  const xs = range(across);
  const ys = line ? plus(extent(xs.map((x) => height([x]))), [-1, 1], 0.3) : range(up);
  const map = frame(line ? "Duration, s" : `α${up + 1}`, `α${across + 1}`, xs, ys, 240);
  const alphaAt = (x, y) => withComponent(withComponent(alpha, across, x), up, y);

  const cells = { gap: "", refused: "" };
  const [wide, tall] = [map.px(xs[1]) - map.px(xs[0]), map.py(ys[1]) - map.py(ys[0])].map(
    (v) => v / MAP_CELLS,
  );
  for (let n = 0; n < MAP_CELLS ** 2; n++) {
    const [i, j] = [n % MAP_CELLS, Math.floor(n / MAP_CELLS)];
    const { kind } = verdictOn(
      alphaAt(readAt(xs, (i + 0.5) / MAP_CELLS), readAt(ys, (j + 0.5) / MAP_CELLS)),
    );
    const corner = `${Number(map.px(xs[0])) + i * wide},${Number(map.py(ys[0])) + j * tall}`;
    if (kind in cells) cells[kind] += `M${corner}h${wide}v${tall}h${-wide}z`;
  }
  for (const [kind, d] of Object.entries(cells))
    map.area.append(svg("path", { d, class: `area ${kind}` }));

  const mark = (at, kind, r, name) =>
    map.area.appendChild(
      svg(
        "circle",
        { cx: map.px(at[across]), cy: map.py(height(at)), r, class: kind },
        svg("title", {}, name),
      ),
    );
  for (const { alpha: at, outcomes, time, where, adapted } of data.rollouts) {
    const measured = outcomes.map(([name, value]) => `, ${name} = ${figure(value, 6)}`).join("");
    mark(
      at,
      "rollout",
      2.2,
      `Rollout of ${time} UTC${where && ` (${where})`}${measured}${adapted ? "; it was adapted beyond its α" : ""}`,
    );
  }
  data.demos.forEach((demo, index) => {
    const kind = `demo ${styleClass(demo.style)}${index === shown ? " shown" : ""}`;
    mark(demo.alpha, kind, 3.5, demo.name).dataset.demo = index;
  });
  mark(alpha, "chosen", 6.5, "The chosen α");
  map.picture.onclick = (event) => {
    const { demo } = event.target.dataset;
    if (demo) choose({ alpha: data.demos[demo].alpha, demo: Number(demo) });
    else choose({ alpha: alphaAt(...map.valuesAt(event)), demo: null });
  };
  byId("map").replaceChildren(map.figure);
}
