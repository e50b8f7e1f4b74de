world(
    name = "cave",
    entities = [entity(
        "troll",
        components = {"stats": ref("troll.json")},
    )],
)

chunk(name = "dlc")

cook_rule(name = "add-on", assets = [":cave"], rule = ALWAYS_COOK, chunk = "dlc")
