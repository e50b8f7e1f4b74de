# An add-on. It is packed apart from the game, which names it only by a soft reference.
load("//tools:place.star", "put")

assets(name = "models", srcs = ["buoy.glb"], pipeline = "//:model")

world(
    name = "regatta",
    entities = [
        put("sloop", 5 * i - 18, 20 - i % 2 * 2, y = -1.2, facing = 90, paint = paint)
        for i, paint in enumerate(["rose", "ochre", "sky", "mint"])
    ] + [entity("buoy", model = "buoy.glb", at = (6, -1.2, z)) for z in (16, 22)],
)

chunk(name = "dlc")

cook_rule(name = "add-on", assets = [":regatta"], rule = ALWAYS_COOK, chunk = "dlc")
