"""What every zone has in common."""

def zone(kit):
    """Declares a level that shows the props of a kit in a row."""
    world(
        name = "zone",
        entities = [entity("prop", model = "//generated/kits/%s/%d.gltf" % (kit, i), at = (2 * i, 0, 0)) for i in range(50)],
    )
