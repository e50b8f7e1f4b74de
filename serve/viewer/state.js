// The axes, conditions and overrides under extras.galley. A state is a Map from an axis's key to its value.

const parsed = (value) => typeof value === "string" ? JSON.parse(value) : value;
const list = (value) => value === undefined || value === null ? [] : [value].flat();
const nameOf = (value) => typeof value === "boolean" ? (value ? "on" : "off") : String(value);

// own returns a member of an object's extras.galley. Blender writes either level as a string.
export const own = (object, member) => parsed(parsed(object.extras?.galley)?.[member]);

function declared(axes, saved) {
  return list(axes).map((axis) => {
    const values = (axis.values ?? ["off", "on"]).map(nameOf), wanted = nameOf(saved?.[axis.key] ?? axis.default ?? values[0]);
    return { key: axis.key, values, start: values.includes(wanted) ? wanted : values[wanted] ?? values[0] };
  });
}

export const variantsOf = (json) => (json.extensions?.KHR_materials_variants?.variants ?? []).map(({ name }) => name);

// axesOf returns the axes that a file leaves open, each with the value to start from.
export function axesOf(json) {
  const saved = own(json, "state"), axes = declared(own(json, "axes"), saved), variants = variantsOf(json);
  if (variants.length > 0 && !axes.some(({ key }) => key === "variant")) {
    axes.push({ key: "variant", values: ["", ...variants], start: saved?.variant ?? "" });
  }
  return axes;
}

export function holds(condition, state) {
  return condition === undefined || condition === null || list(condition).some((clause) =>
    Object.entries(clause).every(([key, values]) => list(values).map(nameOf).includes(state.get(key))));
}

// enter returns the state inside a node, and the override that applies to it.
export function enter(node, outer) {
  const given = own(node, "state"), placed = own(node, "placed");
  const bound = [
    ...declared(placed?.axes, placed?.state).filter(({ key }) => !outer.has(key)),
    ...declared(own(node, "axes"), given),
  ].map(({ key, start }) => [key, start]);
  if (given?.variant !== undefined) bound.push(["variant", given.variant]);
  let state = bound.length > 0 ? new Map([...outer, ...bound]) : outer;
  const override = list(own(node, "states")).find(({ when }) => holds(when, state));
  if (override?.variant !== undefined) state = new Map(state).set("variant", override.variant);
  return { state, override };
}
