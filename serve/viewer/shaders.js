// One program draws the scene and, with depthOnly set, its shadow map.

export const maxLamps = 24;

export const vertexShader = `#version 300 es
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec4 colour;
layout(location = 3) in vec2 baseCoord;
layout(location = 4) in vec2 glowCoord;
layout(location = 5) in mat4 world;
uniform mat4 camera;
uniform mat3 baseTransform, glowTransform;
out vec3 at, facing;
out vec4 tint;
out vec2 baseUV, glowUV;

void main() {
  at = (world * vec4(position, 1)).xyz;
  facing = transpose(inverse(mat3(world))) * normal;
  if (facing != vec3(0)) facing = normalize(facing);
  tint = colour;
  baseUV = (baseTransform * vec3(baseCoord, 1)).xy;
  glowUV = (glowTransform * vec3(glowCoord, 1)).xy;
  gl_Position = camera * vec4(at, 1);
  gl_PointSize = 3.;
}`;

export const fragmentShader = `#version 300 es
precision highp float;
in vec3 at, facing;
in vec4 tint;
in vec2 baseUV, glowUV;
uniform sampler2D baseMap, glowMap;
uniform highp sampler2DShadow shadowMap;
uniform vec4 baseColour;
uniform vec3 glowColour, eye, toSun, sunColour, skyColour;
uniform float cutoff, roughness, shadowTexel;
uniform bool depthOnly, blended, unlit;
uniform mat4 sunCamera;
uniform int lampCount;
// The fourth numbers are the range, and the scale and offset of a spot's cone.
uniform vec4 lampAt[${maxLamps}], lampColour[${maxLamps}], lampBack[${maxLamps}];
out vec4 pixel;

float sunlit(vec3 n) {
  vec3 p = (sunCamera * vec4(at + (2. * n + toSun) * shadowTexel, 1)).xyz * .5 + .5;
  float sum = 0., texel = 1. / float(textureSize(shadowMap, 0).x);
  for (int i = 0; i < 9; i++) sum += textureLod(shadowMap, p + vec3(i % 3 - 1, i / 3 - 1, 0) * texel, 0.);
  return sum / 9.;
}

vec3 reflected(vec3 base, vec3 n, vec3 toLight) {
  float sharpness = 2. / max(pow(roughness, 4.), .002);
  float shine = .04 * (sharpness + 2.) / 8. * pow(max(dot(n, normalize(toLight + normalize(eye - at))), 1e-4), sharpness);
  return (base + shine) * max(dot(n, toLight), 0.) / 3.14159;
}

vec3 shade(vec3 base, vec3 n) {
  vec3 sum = base * skyColour * mix(vec3(.55, .48, .42), vec3(1), n.y * .5 + .5) + sunColour * reflected(base, n, toSun) * sunlit(n);
  for (int i = 0; i < lampCount; i++) {
    vec3 way = lampAt[i].xyz - at;
    float far = max(length(way), 1e-3);
    float cone = clamp(dot(lampBack[i].xyz, way / far) * lampColour[i].w + lampBack[i].w, 0., 1.);
    sum += lampColour[i].rgb * reflected(base, n, way / far) * cone * cone * clamp(1. - pow(far / lampAt[i].w, 4.), 0., 1.) / (far * far);
  }
  return sum;
}

// display leaves all but the brightest colours as they are, and encodes them as sRGB.
vec3 display(vec3 c) {
  float peak = max(c.r, max(c.g, c.b));
  if (peak > .8 && !unlit) c = mix(c * (1. - .04 / (peak - .6)) / peak, vec3(1), 1. - 1. / (1. + .1 * (peak - .8)));
  return mix(12.92 * c, 1.055 * pow(c, vec3(1. / 2.4)) - .055, step(.0031308, c));
}

void main() {
  vec4 base = baseColour * tint * texture(baseMap, baseUV);
  vec3 glow = glowColour * texture(glowMap, glowUV).rgb, face = cross(dFdx(at), dFdy(at));
  if (base.a < cutoff) discard;
  if (depthOnly) { pixel = vec4(0); return; }
  vec3 n = normalize(facing == vec3(0) ? face : gl_FrontFacing ? facing : -facing);
  float alpha = blended ? base.a : 1.;
  pixel = vec4(display(unlit ? base.rgb : shade(base.rgb, n) + glow) * alpha, alpha);
}`;
