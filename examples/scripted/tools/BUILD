def _csv_to_json(data, options, log):
    """Turns a table with a header line into a list of objects."""
    header, rows = None, []
    for line in data.splitlines():
        cells = [int(cell) if cell.isdigit() else cell for cell in line.split(options.separator)]
        if header == None:
            header = cells
        elif len(cells) != len(header):
            fail("%r has %d cells, and the header has %d" % (line, len(cells), len(header)))
        else:
            rows.append(dict(zip(header, cells)))
    log.count("rows", len(rows))
    return json.encode(rows) + "\n"

file_pass(name = "csv-to-json", impl = _csv_to_json, ext = ".json", options = {"separator": ","})

def _spawn_camps(world, options, log):
    """Replaces each camp marker's settings with its goblins."""
    for camp in world.query("camp"):
        for i in range(camp.get("camp")["goblins"]):
            world.spawn("goblin", camp, {"translation": [2 * i, 0, 0], "health": 10})
            log.count("goblins")
        camp.remove("camp")

world_pass(
    name = "spawn-camps",
    impl = _spawn_camps,
    requires = ["camp"],
    removes = ["camp"],
    provides = ["translation", "health"],
)

def _balance(world, options, log):
    """Scales everyone's health."""
    for e in world.query("health"):
        e.set("health", e.get("health") * options.factor)
        log.count("entities")

world_pass(name = "balance", impl = _balance, requires = ["health"], modifies = ["health"], options = {"factor": 1})

# A plugin adds its steps to each pipeline that installs it, at a place that it chooses.
plugin(name = "camps", steps = [step(":spawn-camps", phase = "prepare")])

def _scan_quest(path, data):
    """Finds the file that each "needs" line names."""
    return [ref(line.removeprefix("needs ")) for line in data.splitlines() if line.startswith("needs ")]

scanner(name = "quests", exts = [".quest"], impl = _scan_quest)
