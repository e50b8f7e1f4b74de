world(
    name = "castle",
    entities = [entity("yard", model = "block.gltf", at = (0, -0.3, 0), scale = (7, 0.3, 7))] +
               [entity("tower", prefab = "tower.prefab", at = (x, 0, z)) for x in (-2.5, 2.5) for z in (-2.5, 2.5)],
)

cook_rule(name = "game", assets = [":castle"], rule = ALWAYS_COOK)
