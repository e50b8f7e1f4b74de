// Usage: node transform.cjs PASSES OUT MODEL...   Runs glTF-Transform on each model, in one process.
const { NodeIO, Logger } = require("@gltf-transform/core");
const { ALL_EXTENSIONS } = require("@gltf-transform/extensions");
const { prune, dedup, weld, textureCompress } = require("@gltf-transform/functions");
const path = require("node:path");

const passes = {
  prune: () => prune(),
  dedup: () => dedup(),
  weld: () => weld(),
  resize: () => textureCompress({ encoder: require("sharp"), resize: [256, 256] }),
};

(async () => {
  const [names, out, ...models] = process.argv.slice(2);
  const io = new NodeIO().registerExtensions(ALL_EXTENSIONS).setLogger(new Logger(Logger.Verbosity.ERROR));
  for (const model of models) {
    const document = await io.read(model);
    await document.transform(...names.split(",").map((name) => passes[name]()));
    await io.write(path.join(out, model.replace(/\.gltf$/, ".glb")), document);
  }
})();
