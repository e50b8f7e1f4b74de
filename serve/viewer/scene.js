// Turns a model, in one state, into what is drawn: batches of instances, and lights.

import { Box, column, compose, identity, mirrors, multiply, normalize, repose } from "./math.js";
import { enter, holds, own, variantsOf } from "./state.js";

function instancesOf(model, node, world) {
  const attributes = node.extensions?.EXT_mesh_gpu_instancing?.attributes;
  if (!attributes) return [world];
  const parts = ["TRANSLATION", "ROTATION", "SCALE"].map((name) => name in attributes ? model.read(attributes[name]) : undefined);
  return Array.from({ length: model.json.accessors[Object.values(attributes)[0]].count }, (_, i) =>
    multiply(world, compose(...parts.map((part) => part?.values.subarray(i * part.width, (i + 1) * part.width)))));
}

function boundsOf({ values }) {
  const box = new Box();
  values.forEach((value, i) => {
    box.min[i % 3] = Math.min(box.min[i % 3], value);
    box.max[i % 3] = Math.max(box.max[i % 3], value);
  });
  return box;
}

function trianglesOf(json, { mode = 4, indices, attributes }) {
  const { count } = json.accessors[indices ?? attributes.POSITION];
  return mode === 4 ? Math.floor(count / 3) : mode > 4 ? count - 2 : 0;
}

export function buildScene(model, chosen) {
  const { json } = model, variants = variantsOf(json), batches = new Map(), boxes = new Map(), seen = new Set();
  const scene = { model, lights: [], box: new Box(), entities: 0, triangles: 0 };

  function place(node, world, state) {
    const mesh = json.meshes[node.mesh], instances = instancesOf(model, node, world), variant = variants.indexOf(state.get("variant"));
    mesh.primitives.forEach((primitive, index) => {
      const positions = primitive.attributes.POSITION;
      if (positions === undefined || !holds(own(primitive, "when"), state)) return;
      const mapping = primitive.extensions?.KHR_materials_variants?.mappings.find((m) => m.variants.includes(variant));
      const { material } = mapping ?? primitive;
      if (!boxes.has(positions)) boxes.set(positions, boundsOf(model.read(positions)));
      for (const matrix of instances) {
        const mirrored = mirrors(matrix), key = `${node.mesh} ${index} ${material} ${mirrored}`;
        if (!batches.has(key)) batches.set(key, { primitive, material: json.materials?.[material] ?? {}, mirrored, matrices: [] });
        batches.get(key).matrices.push(...matrix);
        scene.box.include(boxes.get(positions), matrix);
      }
      scene.triangles += instances.length * trianglesOf(json, primitive);
    });
  }

  const first = json.scenes?.[json.scene ?? 0]?.nodes ?? [];
  const pending = first.map((index) => ({ index, above: identity, outer: chosen, alternative: 0 }));
  for (const { index, above, outer, alternative } of pending) {
    if (seen.has(index)) throw new Error(`node ${index} is in the scene twice`);
    seen.add(index);
    const node = json.nodes[index], { state, override } = enter(node, outer);
    if ((own(node, "placed")?.alternative ?? alternative) !== alternative || !holds(own(node, "when"), state)) continue;
    if (node.mesh !== undefined && !holds(own(json.meshes[node.mesh], "when"), state)) continue;
    const local = node.matrix ?? compose(node.translation, node.rotation, node.scale);
    const world = multiply(above, override ? repose(local, override) : local);
    scene.entities++;
    if (node.mesh !== undefined) place(node, world, state);
    const light = json.extensions?.KHR_lights_punctual?.lights[node.extensions?.KHR_lights_punctual?.light];
    if (light) scene.lights.push({ color: [1, 1, 1], intensity: 1, ...light, at: column(world, 3), back: normalize(column(world, 2)) });
    for (const child of node.children ?? []) pending.push({ index: child, above: world, outer: state, alternative: override?.model ?? 0 });
  }
  return { ...scene, batches: [...batches.values()] };
}
