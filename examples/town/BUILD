load("//tools:place.star", "put", "turn")

pipeline(name = "model", passes = "weld, reorder")

assets(name = "models", srcs = glob(["models/*.glb", "debug/*.glb"]), pipeline = ":model")

assets(
    name = "textures",
    srcs = glob(["textures/*.png"]),
    pipeline = [step("resize-textures", max = select({"web": 128, "default": 256}))],
)

LANDSCAPE = [put("land", 0, 0), put("sea", 0, 0), put("sky", 0, 0)] + [
    put("pine", x, z, y = y, facing = 40 * x, scale = 0.8 + x % 4 / 8)
    for x, y, z in [
        (-22, 1.5, -19),
        (-19, 3.4, -22),
        (-16, 1, -18),
        (-13, 1.4, -22),
        (-10, 0.6, -19),
        (-7, 1.2, -22),
        (6, 0.6, -18),
        (8, 2, -22),
        (11, 1.4, -19),
        (14, 3.4, -22),
        (17, 1.4, -18),
        (19, 3.6, -22),
        (22, 1.6, -19),
    ]
] + [
    put("oak", x, z, facing = 70 * x)
    for x, z in [(-22, -11), (-18, -11.5), (-7.5, -11.5), (21.5, -6), (22, -11), (7.5, -11.8), (-22.3, -6)]
] + [
    put("rock", x, z, y = -1.2, facing = 50 * z, scale = size)
    for x, z, size in [(-20.5, 18, 1.3), (-14.5, 17.5, 1), (-21, 12, 0.8), (21.5, 21, 0.9)]
]

STREETS = [
    put(model, x, z, facing = facing, paint = paint)
    for model, x, z, facing, paint in [
        ("cottage", -18.4, -6, 0, "ochre"),
        ("townhouse", -14, -6, 0, "sky"),
        ("townhouse", -9.8, -6.3, 0, "rose"),
        ("cottage", -13, -11, 90, None),
        ("townhouse", 8.6, -6, 0, "ochre"),
        ("cottage", 13, -5.8, 0, "rose"),
        ("townhouse", 17.4, -6, 0, "mint"),
        ("cottage", -21, -0.5, 90, "mint"),
    ]
] + [
    put("chapel", 15, -11, facing = -90, components = {"place": "Chapel", "bell": {"sound": ref("sfx/bell.wav")}}),
    put("fountain", 0, -4.5, components = {"place": "Market"}),
    put("stall", -4.6, -7.6, facing = 35, paint = "rose"),
    put("stall", 4.4, -8, facing = -20, paint = "sky"),
    put("stall", 19.5, 0.4, facing = -25, paint = "ochre"),
] + [entity("lamp", prefab = "prefabs/lamp.prefab", at = (x, 0, z)) for x, z in [(-15, 2.8), (-3, 2.8), (4, 2.8), (15, 2.8), (-2.6, -10.5), (6, -3.4), (-7, -3.4)]]

WALLS = [put("wall", side * x, -14.5) for side in (-1, 1) for x in range(6, 24, 4)] + [
    put("gatehouse", 0, -14.5, components = {"place": "North Gate"}),
    put(
        "portcullis",
        0,
        -14.2,
        name = "gate",
        states = [state(when = {"gate": "open"}, at = (0, 2.1, -14.2))],
        components = {"door": {"sound": ref("sfx/creak.wav")}},
    ),
]

WATERFRONT = [
    put("lighthouse", -17.5, 15, components = {"place": "Lighthouse"}),
    entity("west pier", prefab = "prefabs/pier.prefab", at = (-6, 0, 4.5)),
    entity(
        "east pier",
        prefab = "prefabs/pier.prefab",
        at = (10, 0, 4.5),
        # Uid 0 of the cargo at uid 2 of the pier holds something else here, and its barrel is a crate.
        overrides = {"2": {"loot": {"holds": "tea"}}, "2/3": {"model": "models/crate.glb"}},
        components = {"place": "Ferry", "ferry": {"sails_to": soft_ref("//regatta:regatta")}},
    ),
    put("sloop", -2.8, 11, y = -1.2, paint = "rose"),
    put("sloop", 13.4, 10, y = -1.2, facing = 180, paint = "sky"),
    put("sloop", 3, 19.5, y = -1.2, facing = 110, paint = "ochre", when = {"time": "day"}),
    put("rowboat", 19, 7, y = -1.15, facing = 70, paint = "mint"),
] + [entity("cargo", prefab = "prefabs/cargo.prefab", at = (x, 0, z), rotation = turn(40 * x)) for x, z in [(-10, 2.4), (7, 2.2), (22, 2), (-16.5, -2.8)]]

# The night watch's round, for designers. No trace of it is in a production build.
OVERLAY = entity(
    "debug overlay",
    when = {"cook.level": "development"},
    children = [entity("waypoint", model = "debug/waypoint.glb", at = (x, 0.1, z)) for x, z in [(-12, 0), (-6, 0), (0, 0), (6, 0), (12, 0), (0, -9)]],
)

world(
    name = "harbour",
    axes = [axis("time", ["day", "night"], default = "day"), axis("gate", ["shut", "open"], default = "shut")],
    entities = LANDSCAPE + STREETS + WALLS + WATERFRONT + [OVERLAY],
    # The game switches both axes as it runs, so they are kept. Paints and the level are settled here.
    pipeline = "resolve-state{keep=time;gate}, //tools:draw-map{metres=48}, dedup, prune",
)

cook_rule(name = "game", assets = [":harbour"], rule = ALWAYS_COOK)

cook_rule(name = "debug", assets = ["//debug/..."], rule = PRODUCTION_NEVER_COOK, priority = 2)
