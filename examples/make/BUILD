CHAPTERS = glob(["chapters/*.txt"])

# A step a chapter, where Make would have a pattern rule. A string runs under the shell.
[
    command(name = "count-%d" % i, srcs = [chapter], outs = [chapter + ".words"], cmd = "wc -w < $in > $out")
    for i, chapter in enumerate(CHAPTERS)
]

# What one step makes, another reads. The script is in the key, so editing it runs the step again.
command(
    name = "total",
    srcs = [chapter + ".words" for chapter in CHAPTERS],
    tools = ["scripts/total.awk"],
    outs = ["total.txt"],
    cmd = "awk -f $tool[0] $in > $out",
)

command(name = "book", srcs = CHAPTERS + [":total"], outs = ["book.txt"], cmd = "cat $in > $out")

# The default goal.
cook_rule(name = "all", assets = [":book"], rule = ALWAYS_COOK)
