world(
    name = "village",
    entities = [
        entity("sign", components = {"text": ref("ui/controls.txt")}),
        entity("tunnel", components = {"leads_to": soft_ref("//cave:cave")}),
        entity("volcano", components = {"teaser": soft_ref("data/sequel.json")}),
        entity("console", components = {"commands": ref("debug/cheats.json")}, when = {"cook.level": "development"}),
    ],
)

cook_rule(name = "game", assets = [":village"], rule = ALWAYS_COOK)

# Testers get the survey, and players do not.
cook_rule(name = "survey", assets = ["data/survey.json"], rule = rule(include = "playtest", exclude = "production"))

# Whatever refers to these, they go no further than the studio.
cook_rule(
    name = "secrets",
    assets = ["//debug/...", "data/sequel.json"],
    rule = rule(exclude = "playtest"),
    priority = 2,
)
