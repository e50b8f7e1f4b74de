world(
    name = "tavern",
    entities = [
        entity("fiddler", components = {"speaker": {"volume": 0.5}}),
        entity("drummer", components = {"speaker": {"volume": 11}}),
    ],
    pipeline = "hush{max=0.8}, prune",
)

cook_rule(name = "game", assets = [":tavern"], rule = ALWAYS_COOK)
