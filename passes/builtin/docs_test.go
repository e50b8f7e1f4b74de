package builtin

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/texture/raster"
	"github.com/galley/galley/passes/world"
)

var update = flag.Bool("update", false, "rewrite docs/passes.md")

const introduction = `# Built-in passes

<!-- Generated from the declarations: go test ./passes/builtin -run TestDocs -update -->

~~~python
assets(name = "props", srcs = glob(["props/**/*.gltf"]), pipeline = "prune, dedup, weld, reorder, resize-textures{max=512}")
~~~

The items of a list option are separated by semicolons. A pass leaves alone, and counts in its report, what it could not
change safely: Draco and meshopt data, and anything that an unknown extension might index. A built-in pass that follows
partition-grid also runs over each cell.

Galley decodes PNG, JPEG and WebP images of up to %d pixels a side and %d in all. It takes colour to be sRGB,
carries a colour profile only from PNG to PNG, and ignores EXIF orientation, as glTF does.

| Pass | Works on | Exact |
|---|---|---|
`

func code(names []string) string { return "`" + strings.Join(names, "`, `") + "`" }

// prose keeps a declaration's text from being read as Markdown.
func prose(text string) string {
	return strings.NewReplacer("<", `\<`, "*", `\*`, " _", ` \_`, "|", `\|`).Replace(text)
}

func describeContract(c passes.Contract) string {
	var parts []string
	for i, names := range [][]string{c.Requires, c.Provides, c.Removes, c.Modifies, c.Settles} {
		var words []string
		if rest := slices.DeleteFunc(slices.Clone(names), func(n string) bool { return slices.Contains(world.Lists(), n) }); len(names)-len(rest) >= len(world.Lists()) {
			words, names = []string{"every glTF list"}, rest
		}
		if slices.Contains(names, world.Anything) {
			words = []string{"anything"}
		} else if len(names) > 0 {
			words = append(words, code(names))
		}
		if words != nil {
			parts = append(parts, []string{"requires", "provides", "removes", "modifies", "settles"}[i]+" "+strings.Join(words, ", "))
		}
	}
	for i, may := range []bool{c.MayLackInputs, c.RemovesByLog, c.Despawns} {
		if may {
			parts = append(parts, []string{"may lack inputs", "removes by log", "despawns"}[i])
		}
	}
	return strings.Join(parts, "; ")
}

func describe(p *passes.Pass) string {
	text := fmt.Sprintf("\n## %s\n\n%s\n\n", p.Name, prose(p.Doc))
	if len(p.Options) > 0 {
		text += "| Option | Takes | Default | Meaning |\n|---|---|---|---|\n"
		for _, o := range p.Options {
			takes, preset := string(o.Type), cmp.Or(o.Default, map[passes.Type]string{passes.Bool: "false", passes.Int: "0", passes.Float: "0"}[o.Type])
			if o.Choices != nil {
				takes = code(o.Choices)
			}
			if o.Required {
				preset = "required"
			}
			text += fmt.Sprintf("| `%s` | %s | %s | %s |\n", o.Name, takes, cmp.Or(preset, "none"), prose(o.Doc))
		}
		text += "\n"
	}
	if p.Approximates != "" {
		text += "- Approximates: " + prose(p.Approximates) + ".\n"
	}
	if len(p.Settings) > 0 {
		text += "- Settings: " + code(p.Settings) + ".\n"
	}
	return text + "- Contract: " + describeContract(p.Contract) + ".\n"
}

func TestDocs(t *testing.T) {
	const path = "../../docs/passes.md"
	page, sections := fmt.Sprintf(strings.ReplaceAll(introduction, "~~~", "```"), raster.MaxSide, raster.MaxPixels), ""
	r := Registry()
	for _, name := range r.Names() {
		p, _ := r.Find(name)
		inputs, exact := "models and worlds", "yes"
		if p.File != nil {
			inputs = "models, worlds and images"
		}
		if p.Approximates != "" {
			exact = "no"
		}
		page, sections = page+fmt.Sprintf("| [%s](#%[1]s) | %s | %s |\n", name, inputs, exact), sections+describe(p)
	}
	if page += sections; *update {
		if err := os.WriteFile(path, []byte(page), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if have, err := os.ReadFile(path); err != nil || strings.ReplaceAll(string(have), "\r\n", "\n") != page {
		t.Errorf("%s is not what the declarations say (%v); run: go test ./passes/builtin -run TestDocs -update", path, err)
	}
}
