def _bell(ctx):
    if "ring" in ctx.pressed:
        for chapel in ctx.entities("bell"):
            ctx.play(chapel.get("bell")["sound"])

def _lamplighter(ctx):
    flames = [e for e in ctx.entities() if e.name == "flame"]
    want = len(ctx.entities("flicker")) if ctx.state["time"] == "night" else 0
    if len(flames) != want:
        fail("%d lanterns burn by %s, not %d" % (len(flames), ctx.state["time"], want))

playtest(
    name = "evening",
    world = "//:harbour",
    record = "evening.jsonl",
    frames = 10,
    max_memory = "4MB",
    systems = [system("bell", _bell), system("lamplighter", _lamplighter)],
)
