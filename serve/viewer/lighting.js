// Chooses the lights that the shader gets. Units are those of KHR_lights_punctual.

import { add, length, normalize, scale, subtract } from "./math.js";
import { maxLamps } from "./shaders.js";

const previewSun = { color: [1, 0.95, 0.86], intensity: 2.5, back: normalize([-0.35, 0.8, 0.55]) };
const brightestSun = 4;

export const sunOf = (scene) => scene.lights.filter(({ type }) => type === "directional").sort((a, b) => b.intensity - a.intensity)[0];

function coneOf({ type, spot: { innerConeAngle = 0, outerConeAngle = Math.PI / 4 } = {} }) {
  const steepness = 1 / Math.max(0.001, Math.cos(innerConeAngle) - Math.cos(outerConeAngle));
  return type === "spot" ? [steepness, -Math.cos(outerConeAngle) * steepness] : [0, 1];
}

// lightingOf returns one sun, a sky to match it, and the lamps that are nearest to a point.
export function lightingOf(scene, near, preview) {
  const own = sunOf(scene), sun = preview ? previewSun : own ?? { ...previewSun, intensity: 0 };
  const exposure = Math.min(1, brightestSun / (own?.intensity ?? 0)); // a sun in lux is far brighter than a screen
  const strength = Math.min(sun.intensity, brightestSun), distance = ({ at }) => length(subtract(at, near));
  const lamps = scene.lights.filter(({ type }) => type !== "directional").sort((a, b) => distance(a) - distance(b)).slice(0, maxLamps);
  return {
    toSun: sun.back,
    sunColour: scale(sun.color, strength),
    skyColour: add([0.035, 0.045, 0.085], scale([0.15, 0.165, 0.18], Math.min(strength, previewSun.intensity))),
    lampCount: lamps.length,
    lampAt: lamps.flatMap(({ at, range = 1e9 }) => [...at, range]),
    lampColour: lamps.flatMap((lamp) => [...scale(lamp.color, lamp.intensity * exposure), coneOf(lamp)[0]]),
    lampBack: lamps.flatMap((lamp) => [...lamp.back, coneOf(lamp)[1]]),
  };
}
