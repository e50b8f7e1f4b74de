// Reads a glTF or GLB file, with its buffers and images.

const undecodable = ["KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression"];
const widths = { SCALAR: 1, VEC2: 2, VEC3: 3, VEC4: 4 };
// By component type: its size, how it is read, and the value that stands for 1.
const components = {
  5120: [1, "getInt8", 127], 5121: [1, "getUint8", 255], 5122: [2, "getInt16", 32767],
  5123: [2, "getUint16", 65535], 5125: [4, "getUint32", 1], 5126: [4, "getFloat32", 1],
};

async function download(url) {
  const reply = await fetch(url);
  if (!reply.ok) throw new Error(`${decodeURIComponent(url.pathname.slice(1))}: ${await reply.text()}`.trim());
  return new Uint8Array(await reply.arrayBuffer());
}

function unpack(bytes) {
  const text = (part) => new TextDecoder().decode(part);
  if (text(bytes.subarray(0, 4)) !== "glTF") return { json: JSON.parse(text(bytes)) };
  const end = 20 + new DataView(bytes.buffer).getUint32(12, true);
  return { json: JSON.parse(text(bytes.subarray(20, end))), binary: bytes.subarray(end + 8) };
}

export const imageOf = (texture) => texture.extensions?.EXT_texture_webp?.source ?? texture.source;

export class Model {
  // notes say what cannot be shown.
  notes = [];

  static async load(url) {
    const model = new Model(), { json, binary } = unpack(await download(url));
    const needed = json.extensionsRequired?.find((name) => undecodable.includes(name));
    if (needed) throw new Error(`the viewer cannot decode ${needed}; choose a profile that does not compress meshes`);
    if (json.extensionsRequired?.includes("KHR_texture_basisu")) model.notes.push("the viewer does not show KTX2 textures");
    model.json = json;
    model.buffers = await Promise.all((json.buffers ?? []).map(({ uri }) => uri ? download(new URL(uri, url)) : binary));
    const shown = new Set((json.materials ?? [])
      .flatMap((material) => [material.pbrMetallicRoughness?.baseColorTexture, material.emissiveTexture])
      .map((use) => use && imageOf(json.textures[use.index])));
    model.images = await Promise.all((json.images ?? []).map((image, i) => shown.has(i) ? model.#decode(image, i, url) : null));
    return model;
  }

  async #decode(image, index, url) {
    try {
      const bytes = image.uri ? await download(new URL(image.uri, url)) : this.#view(image.bufferView);
      return await createImageBitmap(new Blob([bytes]), { premultiplyAlpha: "none", colorSpaceConversion: "none" });
    } catch (error) {
      this.notes.push(`image ${image.name ?? index} is not shown: ${error.message}`);
      return null;
    }
  }

  #view(index, offset = 0) {
    const { buffer, byteOffset = 0, byteLength } = this.json.bufferViews[index], bytes = this.buffers[buffer];
    return new DataView(bytes.buffer, bytes.byteOffset + byteOffset + offset, byteLength - offset);
  }

  #numbers({ bufferView, byteOffset, componentType, normalized }, count, width, Type) {
    const values = new Type(count * width);
    if (bufferView === undefined) return values;
    const [size, getter, unit] = components[componentType], view = this.#view(bufferView, byteOffset);
    const stride = this.json.bufferViews[bufferView].byteStride ?? size * width;
    for (let i = 0, at = 0; i < count; i++) {
      for (let j = 0; j < width; j++) {
        const value = view[getter](i * stride + j * size, true);
        values[at++] = normalized ? Math.max(value / unit, -1) : value;
      }
    }
    return values;
  }

  // read returns an accessor's numbers, unquantized and packed.
  read(index, Type = Float32Array) {
    const accessor = this.json.accessors[index], { count, sparse } = accessor, width = widths[accessor.type];
    const values = this.#numbers(accessor, count, width, Type);
    if (sparse) {
      const patch = this.#numbers({ ...accessor, byteOffset: 0, ...sparse.values }, sparse.count, width, Type);
      this.#numbers(sparse.indices, sparse.count, 1, Uint32Array)
        .forEach((target, i) => values.set(patch.subarray(i * width, (i + 1) * width), target * width));
    }
    return { values, width, count };
  }
}
