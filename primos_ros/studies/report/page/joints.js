/** The joints' charts for an axis. Each holds all that any one slider can bring about. */
function makeJointCharts(axis) {
  const byTime = axis === "time";
  const curve = (values, alpha) =>
    byTime ? inSeconds(values, timeLaw(alpha)) : { x: even, y: values };
  const ends = zeros.flatMap((_, k) => bounds.map((bound) => withComponent(typical, k, bound[k])));
  const longest = Math.max(
    ...column(data.demos, "duration"),
    ...ends.map((alpha) => timeLaw(alpha).duration),
  );
  const charts = summary.joint_names.map((name, joint) => {
    const bands = styles.map(({ mean, std }, number) => {
      const centre = curve(pathOf(mean, joint), mean);
      return band(centre.x, centre.y, curve(std[joint], mean).y, styleClass(number));
    });
    const demos = data.demos.map((demo) => ({
      x: byTime ? scaled(even, demo.duration) : even,
      y: (byTime ? demo.recorded : demo.path)[joint],
      kind: isOutlier(demo) ? "outlier" : `demo ${styleClass(demo.style)}`,
      name: demo.name,
    }));
    const ys = extent(
      [...column([...bands, ...demos], "y"), ...ends.map((alpha) => pathOf(alpha, joint))].flat(),
    );
    const view = frame(
      jointTitle(name),
      byTime ? "seconds" : "phase",
      [0, byTime ? longest : 1],
      ys,
    );
    [...bands, ...demos].forEach(view.draw);
    const [chosen, shown] = ["chosen", "shown"].map((kind) =>
      view.draw({ x: [0], y: [ys[0]], kind }),
    );
    const update = (alpha, demo) => {
      chosen.setAttribute("d", view.outline(curve(pathOf(alpha, joint), alpha)));
      shown.setAttribute("d", demo === null ? "" : view.outline(demos[demo]));
    };
    return { figure: view.figure, update };
  });
  byId("joints").replaceChildren(...column(charts, "figure"));
  return { axis, charts };
}
