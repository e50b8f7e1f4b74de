# A city of 6 by 6 blocks. The test copies the kits in beside this file.
assets(name = "city", srcs = glob(["kaykit-city/**/*.gltf"]), pipeline = "prune, weld")

def _block(x, z):
    return entity(
        "block_%d_%d" % (x, z),
        prefab = "block.prefab",
        at = (4 * x, 0, 4 * z),
        overrides = {"house": {"model": "kaykit-city/models/building_%s.gltf" % "ABCDEFGH"[(3 * x + z) % 8]}},
    )

world(
    name = "level",
    axes = [axis("time", ["day", "night"], default = "day"), axis("fair", default = "off")],
    entities = [_block(x, z) for x in range(6) for z in range(6)] + [
        entity("stall_%d" % i, model = "kenney-city/models/pavement-fountain.glb", at = (2 * i, 0, 24), scale = 2, when = {"fair": "on"})
        for i in range(12)
    ] + [
        entity("marker", model = "kenney-city/models/grass.glb", when = {"cook.level": "development"}),
        entity("radio", components = {"plays": ref("kenney-city/sounds/ambience.ogg")}),
    ],
    pipeline = "resolve-state{keep=time;fair}, dedup, prune",
)

cook_rule(name = "game", assets = [":level"], rule = ALWAYS_COOK)
