assets(name = "tables", srcs = glob(["data/*.csv"]), pipeline = "//tools:csv-to-json")

pipeline(name = "level", passes = [step("//tools:balance", factor = 3)], plugins = ["//tools:camps"])

world(
    name = "forest",
    entities = [
        entity("clearing", at = (5, 0, 8), components = {"camp": {"goblins": 4}}),
        entity("chest", components = {"loot": ref("data/loot.csv")}),
        entity("hermit", components = {"health": 5, "quest": ref("data/hermit.quest")}),
    ],
    pipeline = ":level",
)

cook_rule(name = "game", assets = [":forest"], rule = ALWAYS_COOK)
