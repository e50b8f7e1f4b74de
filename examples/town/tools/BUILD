def _draw_map(world, options, log):
    """Gathers the named places into one list for the game's map screen."""
    pins = []
    for e in world.query("place"):
        x, _, z = e.get("translation", [0, 0, 0])
        pins.append({"label": e.get("place"), "u": 0.5 + x / options.metres, "v": 0.5 + z / options.metres})
        e.remove("place")
        log.count("places")
    world.set_resource("map", sorted(pins, key = lambda pin: pin["label"]))

world_pass(
    name = "draw-map",
    impl = _draw_map,
    requires = ["place"],
    removes = ["place"],
    provides = ["map"],
    options = {"metres": 100.0},
)
