// Draws a scene with WebGL2: one instanced call for each batch, after a shadow map from the sun.

import { imageOf } from "./gltf.js";
import { lightingOf } from "./lighting.js";
import { compose, lookFrom, multiply, scale } from "./math.js";
import { fragmentShader, vertexShader } from "./shaders.js";

const shadowSize = 2048;

function link(gl) {
  const program = gl.createProgram();
  for (const [type, source] of [[gl.VERTEX_SHADER, vertexShader], [gl.FRAGMENT_SHADER, fragmentShader]]) {
    const shader = gl.createShader(type);
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    if (!gl.getShaderParameter(shader, gl.COMPILE_STATUS)) throw new Error(gl.getShaderInfoLog(shader));
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  if (!gl.getProgramParameter(program, gl.LINK_STATUS)) throw new Error(gl.getProgramInfoLog(program));
  return program;
}

// settersOf returns, by name, a function that sets each uniform.
function settersOf(gl, program) {
  const setters = {};
  for (let i = 0; i < gl.getProgramParameter(program, gl.ACTIVE_UNIFORMS); i++) {
    const { name, type } = gl.getActiveUniform(program, i), place = gl.getUniformLocation(program, name);
    setters[name.replace("[0]", "")] = {
      [gl.FLOAT]: (value) => gl.uniform1f(place, value),
      [gl.FLOAT_VEC3]: (value) => gl.uniform3fv(place, value),
      [gl.FLOAT_VEC4]: (value) => value.length > 0 && gl.uniform4fv(place, value),
      [gl.FLOAT_MAT3]: (value) => gl.uniformMatrix3fv(place, false, value),
      [gl.FLOAT_MAT4]: (value) => gl.uniformMatrix4fv(place, false, value),
    }[type] ?? ((value) => gl.uniform1i(place, value));
  }
  return setters;
}

function transformOf(use) {
  const { offset: [x, y] = [0, 0], scale: [u, v] = [1, 1], rotation = 0 } = use?.extensions?.KHR_texture_transform ?? {};
  const cos = Math.cos(rotation), sin = Math.sin(rotation);
  return [u * cos, -u * sin, 0, v * sin, v * cos, 0, x, y, 1];
}

const coordinatesOf = (use) => `TEXCOORD_${use?.extensions?.KHR_texture_transform?.texCoord ?? use?.texCoord ?? 0}`;

// An Upload is what one scene holds on the GPU.
class Upload {
  #made = new Map();
  #releases = [];

  constructor(gl, model) {
    this.gl = gl;
    this.model = model;
  }

  release() { this.#releases.forEach((release) => release()); }

  #create(kind) {
    const object = this.gl[`create${kind}`]();
    this.#releases.push(() => this.gl[`delete${kind}`](object));
    return object;
  }

  #once(key, make) {
    if (!this.#made.has(key)) this.#made.set(key, make());
    return this.#made.get(key);
  }

  #buffer(target, values) {
    const buffer = this.#create("Buffer");
    this.gl.bindBuffer(target, buffer);
    this.gl.bufferData(target, values, this.gl.STATIC_DRAW);
    return buffer;
  }

  #bindAccessor(target, index, Type) {
    const bound = this.#once(`accessor ${target} ${index}`, () => {
      const { values, width } = this.model.read(index, Type);
      return { buffer: this.#buffer(target, values), width };
    });
    this.gl.bindBuffer(target, bound.buffer);
    return bound.width;
  }

  #texture(use) {
    const { gl, model: { json, images } } = this, described = json.textures?.[use?.index] ?? {}, source = imageOf(described);
    return this.#once(`texture ${source} ${described.sampler}`, () => {
      const texture = this.#create("Texture"), sampler = json.samplers?.[described.sampler] ?? {};
      const image = images[source] ?? new ImageData(new Uint8ClampedArray(4).fill(255), 1);
      gl.bindTexture(gl.TEXTURE_2D, texture);
      gl.texImage2D(gl.TEXTURE_2D, 0, gl.SRGB8_ALPHA8, gl.RGBA, gl.UNSIGNED_BYTE, image);
      gl.generateMipmap(gl.TEXTURE_2D);
      gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, sampler.minFilter ?? gl.LINEAR_MIPMAP_LINEAR);
      gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, sampler.magFilter ?? gl.LINEAR);
      gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_S, sampler.wrapS ?? gl.REPEAT);
      gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_T, sampler.wrapT ?? gl.REPEAT);
      return texture;
    });
  }

  // call returns all that drawing a batch takes.
  call({ primitive: { attributes, indices, mode = 4 }, material, mirrored, matrices }) {
    const { gl } = this, surface = material.pbrMetallicRoughness ?? {}, base = surface.baseColorTexture, glow = material.emissiveTexture;
    const layout = this.#create("VertexArray");
    gl.bindVertexArray(layout);
    ["POSITION", "NORMAL", "COLOR_0", coordinatesOf(base), coordinatesOf(glow)].forEach((name, slot) => {
      if (!(name in attributes)) return;
      gl.vertexAttribPointer(slot, this.#bindAccessor(gl.ARRAY_BUFFER, attributes[name]), gl.FLOAT, false, 0, 0);
      gl.enableVertexAttribArray(slot);
    });
    this.#buffer(gl.ARRAY_BUFFER, new Float32Array(matrices));
    for (let i = 0; i < 4; i++) {
      gl.vertexAttribPointer(5 + i, 4, gl.FLOAT, false, 64, 16 * i);
      gl.vertexAttribDivisor(5 + i, 1);
      gl.enableVertexAttribArray(5 + i);
    }
    if (indices !== undefined) this.#bindAccessor(gl.ELEMENT_ARRAY_BUFFER, indices, Uint32Array);
    return {
      layout, mode, mirrored,
      indexed: indices !== undefined,
      count: this.model.json.accessors[indices ?? attributes.POSITION].count,
      instances: matrices.length / 16,
      doubleSided: material.doubleSided,
      textures: [this.#texture(base), this.#texture(glow)],
      uniforms: {
        baseColour: surface.baseColorFactor ?? [1, 1, 1, 1],
        glowColour: scale(material.emissiveFactor ?? [0, 0, 0], material.extensions?.KHR_materials_emissive_strength?.emissiveStrength ?? 1),
        baseTransform: transformOf(base),
        glowTransform: transformOf(glow),
        roughness: surface.roughnessFactor ?? 1,
        cutoff: material.alphaMode === "MASK" ? material.alphaCutoff ?? 0.5 : 0,
        blended: material.alphaMode === "BLEND",
        unlit: Boolean(material.extensions?.KHR_materials_unlit) || mode < 4,
      },
    };
  }
}

export class Renderer {
  #calls = [];
  #shadowed; // the direction of the sun that the shadow map was drawn for

  constructor(canvas) {
    const gl = this.gl = canvas.getContext("webgl2");
    if (!gl) throw new Error("this browser does not offer WebGL2");
    const program = link(gl);
    gl.useProgram(program);
    this.setters = settersOf(gl, program);
    this.#set({ baseMap: 0, glowMap: 1, shadowMap: 2 });
    gl.enable(gl.DEPTH_TEST);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
    gl.vertexAttrib4f(2, 1, 1, 1, 1);
    // A texture cannot be bound while it is drawn to, so a blank one stands in.
    [this.shadowMap, this.blankMap] = [shadowSize, 1].map((size) => {
      const texture = gl.createTexture();
      gl.bindTexture(gl.TEXTURE_2D, texture);
      gl.texStorage2D(gl.TEXTURE_2D, 1, gl.DEPTH_COMPONENT24, size, size);
      gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_COMPARE_MODE, gl.COMPARE_REF_TO_TEXTURE);
      gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
      return texture;
    });
    this.shadowTarget = gl.createFramebuffer();
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.shadowTarget);
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.DEPTH_ATTACHMENT, gl.TEXTURE_2D, this.shadowMap, 0);
  }

  // show takes a new scene, or keeps the old one if it throws.
  show(scene) {
    const upload = new Upload(this.gl, scene.model);
    try {
      this.#calls = scene.batches.map((batch) => upload.call(batch)).sort((a, b) => a.uniforms.blended - b.uniforms.blended);
    } catch (error) {
      upload.release();
      throw error;
    }
    this.upload?.release();
    [this.upload, this.scene, this.#shadowed] = [upload, scene, undefined];
  }

  draw(camera, previewLight) {
    const { gl, gl: { canvas } } = this, { box } = this.scene, lighting = lightingOf(this.scene, camera.target, previewLight);
    const unit = 1 / box.radius, sunCamera = multiply(compose(undefined, undefined, [unit, unit, -unit]), lookFrom(box.centre, lighting.toSun));
    this.#set({ ...lighting, sunCamera, eye: camera.eye, shadowTexel: 2 * box.radius / shadowSize });
    if (this.#shadowed !== lighting.toSun) this.#pass(this.shadowTarget, shadowSize, shadowSize, sunCamera);
    this.#shadowed = lighting.toSun;
    const width = Math.round(canvas.clientWidth * devicePixelRatio), height = Math.round(canvas.clientHeight * devicePixelRatio);
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    this.#pass(null, width, height, camera.matrix(box));
  }

  #set(uniforms) {
    for (const name in uniforms) this.setters[name](uniforms[name]);
  }

  #pass(target, width, height, camera) {
    const { gl } = this, depthOnly = target !== null;
    gl.bindFramebuffer(gl.FRAMEBUFFER, target);
    gl.viewport(0, 0, width, height);
    gl.depthMask(true);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    this.#set({ camera, depthOnly });
    for (const call of this.#calls) {
      const { blended } = call.uniforms;
      if (depthOnly && blended) break;
      [...call.textures, depthOnly ? this.blankMap : this.shadowMap].forEach((texture, unit) => {
        gl.activeTexture(gl.TEXTURE0 + unit);
        gl.bindTexture(gl.TEXTURE_2D, texture);
      });
      this.#set(call.uniforms);
      gl[call.doubleSided || depthOnly ? "disable" : "enable"](gl.CULL_FACE);
      gl[blended ? "enable" : "disable"](gl.BLEND);
      gl.depthMask(!blended);
      gl.frontFace(call.mirrored ? gl.CW : gl.CCW);
      gl.bindVertexArray(call.layout);
      if (call.indexed) gl.drawElementsInstanced(call.mode, call.count, gl.UNSIGNED_INT, 0, call.instances);
      else gl.drawArraysInstanced(call.mode, 0, call.count, call.instances);
    }
  }
}
