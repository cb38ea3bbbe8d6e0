// The robot in three dimensions, drawn by Plotly.
const coordinates = (points) => ({
  x: column(points, 0),
  y: column(points, 1),
  z: column(points, 2),
});
const partsOf = (role) => data.stage.parts.filter((part) => part.role === role);
const cornersOf = (role, poses) =>
  partsOf(role).flatMap((p) => p.vertices.map((v) => placed(poses[p.body], v)));
const colourOf = (name) =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/** The corners of the scene. An upright box ends at the axes' `ranges`, or it would look hollow. */
function sceneCorners(role, ranges) {
  return partsOf(role).flatMap(({ vertices }) => {
    const upright = ranges.every((_, k) => new Set(column(vertices, k)).size <= 3);
    const inside = (vertex) =>
      vertex.map((value, k) => clamp(value, ranges[k][0] + 1e-3, ranges[k][1] - 1e-3));
    const cut = upright ? vertices.map(inside) : vertices;
    const seen = ranges.every((_, k) => new Set(column(cut, k)).size > 1);
    return seen ? cut : vertices;
  });
}

function meshTrace(role, corners) {
  let first = 0;
  const faces = partsOf(role).flatMap((part) => {
    first += part.vertices.length;
    return part.faces.map((face) => face.map((corner) => corner + first - part.vertices.length));
  });
  const { x: i, y: j, z: k } = coordinates(faces);
  const lighting = { ambient: 0.6, diffuse: 0.6, specular: 0.05, facenormalsepsilon: 0 };
  const look = { color: colourOf(role), flatshading: true, hoverinfo: "skip", lighting };
  return { type: "mesh3d", name: role, ...coordinates(corners), i, j, k, ...look };
}

function lineTrace(name, points, colour, width) {
  const line = { color: colourOf(colour), width };
  return {
    type: "scatter3d",
    mode: "lines",
    name,
    ...coordinates(points),
    line,
    hoverinfo: "skip",
  };
}

/** The ranges of x, y and z that hold the bowl and all that the demonstrations move. */
function rangesAround(start) {
  const points = cornersOf("bowl", start);
  const driven = new Set(
    data.stage.joints.filter(({ row }) => row !== null).map(({ body }) => body),
  );
  const moving = data.stage.parts.filter(({ body }) => driven.has(body));
  for (const { path } of data.demos) {
    for (let i = 0; i < even.length; i += (even.length - 1) / 5) {
      const poses = bodyPoses(column(path, i));
      const some = moving.flatMap(({ body, vertices }) =>
        vertices.slice(0, 40).map((v) => placed(poses[body], v)),
      );
      points.push(
        ...some,
        ...data.stage.tools.map(({ body, point }) => placed(poses[body], point)),
      );
    }
  }
  const ranges = [0, 1, 2].map((k) => extent(column(points, k)));
  const room = 0.22 * Math.max(...ranges.map(([low, high]) => high - low), 0.2);
  return ranges.map((range) => plus(range, [-1, 1], room));
}

/** Fixed axes of one scale, seen from beyond the hand. */
function sceneLayout(ranges, hand) {
  const sizes = ranges.map(([low, high]) => high - low);
  const [x, y, z] = scaled(sizes, 1.35 / Math.max(...sizes));
  const [xaxis, yaxis, zaxis] = ranges.map((range, k) => ({
    range,
    title: { text: `${"xyz"[k]}, m` },
    nticks: 5,
    gridcolor: colourOf("floor"),
    showspikes: false,
    zeroline: false,
  }));
  const bearing = Math.atan2(hand[1], hand[0]) - 0.6;
  const eye = { x: 1.85 * Math.cos(bearing), y: 1.85 * Math.sin(bearing), z: 0.75 };
  const camera = { eye, center: { x: 0, y: 0, z: -0.17 } };
  return { xaxis, yaxis, zaxis, aspectmode: "manual", aspectratio: { x, y, z }, camera };
}

/** Draws the scene and plays it. Returns the function that gives it another α and demonstration. */
function makeStage() {
  const [view, scrubber, button] = ["view", "progress", "play"].map(byId);
  const ways = data.demos.map((demo) => toolPath(demo.path));
  const start = bodyPoses(column(data.demos[0].path, 0));
  const ranges = rangesAround(start);
  const traces = [
    ...["robot", "cup", "bowl"].map((role) => meshTrace(role, cornersOf(role, start))),
    ...["scene", "floor"].map((role) => meshTrace(role, sceneCorners(role, ranges))),
    lineTrace("chosen", [], "chosen", 7),
    lineTrace("shown", [], "text", 5),
    ...styles.map((_, number) => {
      const own = ways.filter((_, i) => data.demos[i].style === number);
      return lineTrace("demonstrations", own.flat(), styleClass(number), 2);
    }),
  ];
  const layout = {
    scene: sceneLayout(ranges, ways[0][even.length >> 1]),
    margin: { l: 0, r: 0, t: 0, b: 0 },
    paper_bgcolor: "rgba(0,0,0,0)",
    font: { color: colourOf("text"), size: 10 },
    showlegend: false,
    hovermode: false,
  };
  Plotly.newPlot(view, traces, layout, {
    displayModeBar: false,
    responsive: true,
    scrollZoom: false,
  });

  const player = { progress: 0, playing: false, held: false, visible: true, last: 0 };
  let curves, law;
  let pending = null; // new points by trace, which the next frame draws along with the arm

  function play(on) {
    player.playing = on;
    button.textContent = on ? "Pause" : "Play";
  }

  function drawFrame() {
    const phase = readAt(law.phases, player.progress);
    const poses = bodyPoses(curves.map((curve) => readAt(curve, phase)));
    const changes = { ...pending, robot: cornersOf("robot", poses), cup: cornersOf("cup", poses) };
    const sets = Object.values(changes).map(coordinates);
    const indices = Object.keys(changes).map((name) => column(traces, "name").indexOf(name));
    Plotly.restyle(
      view,
      { x: column(sets, "x"), y: column(sets, "y"), z: column(sets, "z") },
      indices,
    );
    pending = null;
    scrubber.value = player.progress;
    byId("clock").value = `${(player.progress * law.duration).toFixed(1)} s`;
  }

  function advance(now) {
    const began = performance.now();
    // Redrawing would take the camera out of a hand that is turning it.
    if (player.visible && !player.held && (player.playing || pending)) {
      const seconds = player.playing ? Math.min(now - player.last, 500) / 1000 : 0;
      if (seconds) player.progress = (player.progress + seconds / law.duration) % 1;
      drawFrame();
    }
    player.last = now;
    // Resting as long as the frame took leaves a slow device time for the sliders.
    setTimeout(() => requestAnimationFrame(advance), Math.max(performance.now() - began, 15));
  }

  button.onclick = () => play(!player.playing);
  scrubber.oninput = () => {
    play(false);
    player.progress = scrubber.valueAsNumber;
    pending ??= {};
  };
  view.addEventListener("pointerdown", () => (player.held = true), true);
  for (const name of ["pointerup", "pointercancel"]) {
    addEventListener(name, () => setTimeout(() => (player.held = false), 50));
  }
  new IntersectionObserver((entries) => (player.visible = entries.at(-1).isIntersecting)).observe(
    view,
  );
  play(!matchMedia("(prefers-reduced-motion)").matches);
  requestAnimationFrame(advance);

  return (alpha, shown) => {
    [curves, law] = [data.mean.map((_, joint) => pathOf(alpha, joint)), timeLaw(alpha)];
    pending = { bowl: bowlFor(alpha, start), chosen: toolPath(curves), shown: ways[shown] ?? [] };
  };
}

/** The bowl's corners. Where it was taught at several places, it stands at the place of α. */
function bowlFor(alpha, poses) {
  const own = meantFor(alpha);
  const shift = ["bowl_x", "bowl_y", "bowl_z"].map((name, axis) => {
    const k = contexts.findIndex((context) => context.name === name);
    return k < 0 || !data.stage.bowl
      ? 0
      : contexts[k].centre + contexts[k].scale * own[k] - data.stage.bowl[axis];
  });
  return cornersOf("bowl", poses).map((corner) => plus(corner, shift));
}
