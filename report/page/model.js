// The release. An asset is an index into the columns of `data`, which are sorted by name.

const data = JSON.parse(document.getElementById("data").textContent);
const assets = data.name.map((_, asset) => asset);

const [SHIPS, EMBEDDED, EXCLUDED, UNUSED] = [0, 1, 2, 3];
const STATUSES = ["ships", "embedded", "excluded", "unused"];
const KINDS = ["hard", "soft", "embedded"];

const TYPES = {
  model: ["Models", "glb gltf bin obj mtl fbx prefab world"],
  image: ["Images", "png jpg jpeg webp ktx ktx2 dds basis gif svg hdr exr tga bmp avif"],
  audio: ["Sound", "ogg wav mp3 flac opus m4a"],
  data: ["Data", "json txt xml csv yaml yml toml ini ron md tmx tmj tsx tsj tscn tres"],
  other: ["Other", ""],
};
const typeByExtension = new Map(Object.entries(TYPES).flatMap(([type, [, list]]) => list.split(" ").map((ext) => [ext, type])));

function once(make) {
  let made;
  return () => (made ??= make());
}

const pathOf = (asset) => data.path[asset] ?? data.name[asset];
const ruleOf = (asset) => data.texts[data.rule[asset]];
const chunksOf = (asset) => (data.inChunks[asset] ? data.texts[data.inChunks[asset]].split("\n") : []);

function extensionOf(asset) {
  const path = pathOf(asset);
  const dot = path.lastIndexOf(".");
  return dot > path.lastIndexOf("/") ? path.slice(dot + 1).toLowerCase() : "";
}

const types = assets.map((asset) => typeByExtension.get(extensionOf(asset)) ?? "other");
const shipped = assets.filter((asset) => data.status[asset] === SHIPS);
const sizeOf = (list, sizes = data.size) => list.reduce((sum, asset) => sum + sizes[asset], 0);
const duplicated = once(() => shipped.filter((asset) => data.texts[data.inChunks[asset]].includes("\n")));
const wasteOf = (asset) => data.size[asset] * (chunksOf(asset).length - 1);
const assetByName = once(() => new Map(data.name.map((name, asset) => [name, asset])));

// users maps an asset to the references that lead to it, as [user, kind, via].
const users = once(() => {
  const map = new Map();
  for (const [user, refs] of Object.entries(data.refs)) {
    for (const [target, kind, via] of refs) {
      if (!map.has(target)) map.set(target, []);
      map.get(target).push([Number(user), kind, via]);
    }
  }
  return map;
});

function sizesByType(list, sizes = data.size) {
  const sums = Object.fromEntries(Object.keys(TYPES).map((type) => [type, 0]));
  for (const asset of list) sums[types[asset]] += sizes[asset];
  return Object.entries(sums).filter(([, size]) => size > 0);
}

// groupBy returns a Map from each key to its assets. keysOf may give an asset several.
function groupBy(list, keysOf) {
  const groups = new Map();
  for (const asset of list) {
    for (const key of keysOf(asset)) {
      if (!groups.has(key)) groups.set(key, []);
      groups.get(key).push(asset);
    }
  }
  return groups;
}

const numbers = new Intl.NumberFormat("en");
const count = (n, noun) => `${numbers.format(n)} ${noun}${n === 1 ? "" : "s"}`;

function bytes(size) {
  const units = ["B", "kB", "MB", "GB", "TB"];
  let unit = 0;
  for (; size >= 999.5 && unit < units.length - 1; unit++) size /= 1000;
  return `${size.toFixed(unit > 0 && size < 99.95 ? 1 : 0)} ${units[unit]}`;
}

function duration(microseconds) {
  if (microseconds < 1e3) return `${Math.round(microseconds)} µs`;
  return microseconds < 1e6 ? `${Number((microseconds / 1e3).toPrecision(3))} ms` : `${Number((microseconds / 1e6).toFixed(2))} s`;
}
