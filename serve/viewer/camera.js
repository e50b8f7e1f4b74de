// An orbit camera: drag to turn, right-drag or Shift-drag to pan, scroll to zoom.

import { add, cross, dot, length, lookFrom, multiply, normalize, perspective, scale, subtract } from "./math.js";

const angle = 0.6;
const steps = { ArrowLeft: [-24, 0], ArrowRight: [24, 0], ArrowUp: [0, -24], ArrowDown: [0, 24] };

export class Camera {
  target = [0, 0, 0];
  distance = 5;
  yaw = 0.65;
  pitch = 0.52;

  constructor(canvas, moved) {
    this.canvas = canvas;
    const on = (type, handle) => canvas.addEventListener(type, (event) => handle(event) !== false && moved(), { passive: false });
    on("contextmenu", (event) => event.preventDefault());
    on("pointerdown", (event) => canvas.setPointerCapture(event.pointerId));
    on("pointermove", (event) => event.buttons !== 0 && this.#drag(event.movementX, event.movementY, event.buttons > 1 || event.shiftKey));
    on("wheel", (event) => {
      event.preventDefault();
      this.distance *= Math.exp(event.deltaY * (event.deltaMode ? 0.04 : 0.0012));
    });
    on("keydown", ({ key, shiftKey }) => {
      if (key in steps) this.#drag(...steps[key], shiftKey);
      this.distance *= { "+": 0.85, "=": 0.85, "-": 1 / 0.85 }[key] ?? 1;
    });
  }

  #drag(x, y, pan) {
    if (pan) {
      const [right, up] = this.#sides, pixel = 2 * this.distance * Math.tan(angle / 2) / this.canvas.clientHeight;
      this.target = add(this.target, add(scale(right, -x * pixel), scale(up, y * pixel)));
    } else {
      this.yaw -= x * 0.006;
      this.pitch = Math.max(-1.55, Math.min(1.55, this.pitch + y * 0.006));
    }
  }

  get #back() { return [Math.sin(this.yaw) * Math.cos(this.pitch), Math.sin(this.pitch), Math.cos(this.yaw) * Math.cos(this.pitch)]; }
  get #aspect() { return this.canvas.clientWidth / this.canvas.clientHeight || 1; }
  get eye() { return add(this.target, scale(this.#back, this.distance)); }

  get #sides() {
    const right = normalize(cross([0, 1, 0], this.#back));
    return [right, cross(this.#back, right)];
  }

  // frame brings every corner of a box into view, with as much room above as below.
  frame(box) {
    const [right, up] = this.#sides, back = this.#back, slope = Math.tan(angle / 2) / 1.05;
    [this.target, this.distance] = [box.centre, box.radius];
    if (box.empty) return;
    const corners = Array.from({ length: 8 }, (_, i) => subtract([0, 1, 2].map((j) => (i >> j & 1 ? box.max : box.min)[j]), box.centre));
    // needed is how far back the eye must be for one edge of the view to clear them all.
    const needed = (side, widen) => Math.max(...corners.map((corner) => dot(corner, back) + dot(corner, side) / (slope * widen)));
    const above = needed(up, 1), below = needed(scale(up, -1), 1);
    this.target = add(box.centre, scale(up, slope * (above - below) / 2));
    this.distance = Math.max(box.radius, (above + below) / 2, needed(right, this.#aspect), needed(scale(right, -1), this.#aspect));
  }

  // matrix takes the world to clip space, with the whole of a box between its planes.
  matrix(box) {
    const far = length(subtract(this.eye, box.centre)) + 3 * box.radius;
    return multiply(perspective(angle, this.#aspect, Math.min(this.distance / 40, far / 100), far), lookFrom(this.eye, this.#back));
  }
}
