"""Short ways to place things."""

def turn(degrees):
    """Returns a rotation about the vertical."""
    half = math.radians(degrees) / 2
    return (0, math.round(math.sin(half) * 1e6) / 1e6, 0, math.round(math.cos(half) * 1e6) / 1e6)

def put(model, x, z, y = 0, facing = 0, paint = None, name = None, **more):
    """Places one of //models, in a paint (a material variant) if it has any."""
    return entity(
        name or model,
        model = "//models/%s.glb" % model,
        at = (x, y, z),
        rotation = turn(facing) if facing else None,
        state = {"variant": paint} if paint else None,
        **more
    )
