// Where the robot's bodies are. A pose is the upper three rows of its matrix, row after row.
const IDENTITY = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0];

function compose(a, b) {
  return b.map((_, n) => {
    const [row, k] = [n - (n % 4), n % 4];
    return (
      a[row] * b[k] + a[row + 1] * b[4 + k] + a[row + 2] * b[8 + k] + (k === 3 ? a[row + 3] : 0)
    );
  });
}

const placed = (p, [x, y, z]) =>
  [0, 4, 8].map((r) => p[r] * x + p[r + 1] * y + p[r + 2] * z + p[r + 3]);

/** Every body's pose, given the positions of the model's joints. */
function bodyPoses(positions) {
  const { joints } = data.stage;
  const poses = new Array(joints.length + 1).fill(IDENTITY);
  for (const { body, parent, terms, row, home } of joints) {
    const q = row === null ? home : positions[row];
    poses[body] = compose(
      poses[parent],
      plus(plus(terms[0], terms[1], Math.sin(q)), terms[2], 1 - Math.cos(q)),
    );
  }
  return poses;
}

/** The points that the cup or hand passes on joint curves, with a break after each arm's. */
function toolPath(curves) {
  const poses = even.map((_, i) => bodyPoses(column(curves, i)));
  const ways = data.stage.tools.map(({ body, point }) =>
    poses.map((pose) => placed(pose[body], point)),
  );
  return ways.flatMap((way) => [...way, [null, null, null]]);
}
