extends SceneTree

# Loads a cooked level, and prints the names of the entities that show in a state, and how many textures they have.
var original = {} # Godot makes names unique
var names = []
var textures = {}

func _init():
	var args = OS.get_cmdline_user_args()
	var document = GLTFDocument.new()
	var gltf = GLTFState.new()
	if document.append_from_file(args[0], gltf) == OK:
		var scene = document.generate_scene(gltf)
		for node in gltf.get_nodes():
			original[node.resource_name] = node.original_name
		visit(scene, JSON.parse_string(args[1]))
		print("shown ", JSON.stringify({"names": names, "textures": textures.size()}))
		scene.free()
	quit()

func visit(node, state):
	var when = node.get_meta("extras", {}).get("galley", {}).get("when")
	if when != null and not holds(when, state):
		return
	names.append(original.get(String(node.name), ""))
	for surface in node.mesh.get_surface_count() if node is MeshInstance3D else 0:
		var texture = node.get_active_material(surface).albedo_texture
		if texture:
			textures[texture] = true
	for child in node.get_children():
		visit(child, state)

func holds(when, state):
	return as_list(when).any(func(clause): return clause.keys().all(func(axis): return state[axis] in as_list(clause[axis])))

func as_list(value):
	return value if value is Array else [value]
