// Vectors are arrays of three numbers, and matrices arrays of sixteen, column by column as in glTF.

export const identity = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1];

export const add = (a, b) => a.map((v, i) => v + b[i]);
export const subtract = (a, b) => a.map((v, i) => v - b[i]);
export const scale = (a, by) => a.map((v) => v * by);
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
export const length = (a) => Math.hypot(...a);
export const normalize = (a) => scale(a, 1 / (length(a) || 1));
export const column = (m, i) => m.slice(4 * i, 4 * i + 3);
export const mirrors = (m) => dot(cross(column(m, 0), column(m, 1)), column(m, 2)) < 0;

export function multiply(a, b) {
  const m = new Array(16);
  for (let i = 0; i < 16; i++) {
    const row = i & 3, first = i & 12;
    m[i] = a[row] * b[first] + a[row + 4] * b[first + 1] + a[row + 8] * b[first + 2] + a[row + 12] * b[first + 3];
  }
  return m;
}

export function compose(at = [0, 0, 0], [x, y, z, w] = [0, 0, 0, 1], [a, b, c] = [1, 1, 1]) {
  return [
    a * (1 - 2 * (y * y + z * z)), a * 2 * (x * y + z * w), a * 2 * (x * z - y * w), 0,
    b * 2 * (x * y - z * w), b * (1 - 2 * (x * x + z * z)), b * 2 * (y * z + x * w), 0,
    c * 2 * (x * z + y * w), c * 2 * (y * z - x * w), c * (1 - 2 * (x * x + y * y)), 0,
    ...at, 1,
  ];
}

// repose replaces the parts of a matrix that a pose has.
export function repose(m, { at, rotation, scale: size }) {
  const own = [0, 1, 2].map((i) => length(column(m, i)) * (i === 0 && mirrors(m) ? -1 : 1));
  const turn = rotation && compose(undefined, rotation);
  const sizes = typeof size === "number" ? [size, size, size] : size ?? own;
  const axis = (i) => [...scale(turn ? column(turn, i) : scale(column(m, i), 1 / (own[i] || 1)), sizes[i]), 0];
  return [...axis(0), ...axis(1), ...axis(2), ...(at ?? column(m, 3)), 1];
}

// lookFrom returns the view of an eye whose back is to a direction.
export function lookFrom(eye, back) {
  const x = normalize(cross(Math.abs(back[1]) > 0.9999 ? [0, 0, 1] : [0, 1, 0], back)), y = cross(back, x);
  return [x[0], y[0], back[0], 0, x[1], y[1], back[1], 0, x[2], y[2], back[2], 0, -dot(x, eye), -dot(y, eye), -dot(back, eye), 1];
}

export function perspective(angle, aspect, near, far) {
  const f = 1 / Math.tan(angle / 2);
  return [f / aspect, 0, 0, 0, 0, f, 0, 0, 0, 0, (far + near) / (near - far), -1, 0, 0, 2 * far * near / (near - far), 0];
}

// A Box is the bounds of what has been put into it.
export class Box {
  min = [Infinity, Infinity, Infinity];
  max = [-Infinity, -Infinity, -Infinity];

  include(box, m) {
    for (let i = 0; i < 3; i++) {
      let low = m[12 + i], high = low;
      for (let j = 0; j < 3; j++) {
        const a = m[4 * j + i] * box.min[j], b = m[4 * j + i] * box.max[j];
        low += Math.min(a, b);
        high += Math.max(a, b);
      }
      if (low < this.min[i]) this.min[i] = low;
      if (high > this.max[i]) this.max[i] = high;
    }
  }

  get empty() { return !(this.min[0] <= this.max[0]); }
  get centre() { return this.empty ? [0, 0, 0] : scale(add(this.min, this.max), 0.5); }
  get radius() { return (!this.empty && length(subtract(this.max, this.min)) / 2) || 1; }
}
