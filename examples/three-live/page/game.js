import * as THREE from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

const canvas = document.querySelector("canvas");
const renderer = new THREE.WebGLRenderer({ canvas, antialias: true, alpha: true });
const camera = new THREE.PerspectiveCamera(40);
const sun = new THREE.DirectionalLight("white", 2);
const scene = new THREE.Scene().add(sun, new THREE.HemisphereLight("white", "gray"));
sun.position.set(-1, 3, 2);
camera.position.set(8, 8, 12);

function draw() {
  renderer.setSize(innerWidth, innerHeight);
  camera.aspect = innerWidth / innerHeight;
  camera.updateProjectionMatrix();
  renderer.render(scene, camera);
}
new OrbitControls(camera, canvas).addEventListener("change", draw);
addEventListener("resize", draw);

const galley = new URLSearchParams(location.search).get("galley") ?? "http://127.0.0.1:7878/";
let level, loads = 0;

async function load() {
  const ticket = ++loads, gltf = await new GLTFLoader().loadAsync(`${galley}castle.glb`);
  if (ticket !== loads) return; // a later save has overtaken this one
  level?.removeFromParent().traverse(({ geometry, material }) => [geometry, material, material?.map].forEach((held) => held?.dispose()));
  scene.add(level = gltf.scene);
  draw();
}

// This is all of hot reloading.
const events = new EventSource(`${galley}_galley/events`);
events.addEventListener("open", load);
events.addEventListener("change", ({ data }) => JSON.parse(data).affected.includes("castle.glb") && load());
events.addEventListener("status", ({ data }) => document.querySelector("pre").textContent = JSON.parse(data).errors.join("\n\n"));
