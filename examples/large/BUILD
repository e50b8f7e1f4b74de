# One declaration serves every prop, however many there are.
assets(name = "props", srcs = glob(["generated/**/*.gltf"]), pipeline = "weld, prune")

# Each zone's BUILD file calls zone() from zone.star. Whatever the zones need ships with them.
cook_rule(name = "game", assets = ["//generated/zones/..."], rule = ALWAYS_COOK)
