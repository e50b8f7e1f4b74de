package unreal

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/galley/galley/cookrule"
	"github.com/galley/galley/internal/names"
)

// A rule is one cook_rule to be written.
type rule struct {
	name string
	settings
	folders  []string
	patterns []string
}

func chunkName(id int) string {
	if id <= 0 {
		return cookrule.MainChunk
	}
	return "chunk" + strconv.Itoa(id)
}

// write returns a BUILD file, laid out as galley fmt would.
func write(rules []rule) []byte {
	var out bytes.Buffer
	out.WriteString("# Cook rules from Unreal's settings. The project's root stands for /Game.\n")
	taken := map[string]bool{}
	var chunks []int
	for _, r := range rules {
		chunks = append(chunks, r.chunk)
	}
	slices.Sort(chunks)
	for _, id := range slices.Compact(chunks) {
		if id > 0 {
			taken[chunkName(id)] = true
			fmt.Fprintf(&out, "\nchunk(name = %q)\n", chunkName(id))
		}
	}
	for _, r := range rules {
		words := strings.FieldsFunc(strings.ToLower(r.name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		stem := strings.Join(words, "-")
		name := stem
		for n := 2; name == "" || taken[name]; n++ {
			name = stem + "-" + strconv.Itoa(n)
		}
		taken[name] = true
		fmt.Fprintf(&out, "\ncook_rule(\n    name = %q,\n    assets = %s,\n    rule = %s,\n", name, r.assets(), r.cook)
		if r.rank() != 1 {
			fmt.Fprintf(&out, "    priority = %d,\n", r.rank())
		}
		if !r.recursive {
			out.WriteString("    recursive = False,\n")
		}
		if r.chunk != unset {
			fmt.Fprintf(&out, "    chunk = %q,\n", chunkName(r.chunk))
		}
		out.WriteString(")\n")
	}
	return out.Bytes()
}

func (r rule) assets() string {
	var trees, terms []string
	for _, folder := range r.folders {
		trees = append(trees, "//"+names.Join(folder, "..."))
	}
	if trees != nil {
		terms = append(terms, list(trees))
	}
	if r.patterns != nil {
		terms = append(terms, "glob("+list(r.patterns)+")")
	}
	return strings.Join(terms, " + ")
}

func list(items []string) string {
	if len(items) == 1 {
		return fmt.Sprintf("[%q]", items[0])
	}
	var b strings.Builder
	for _, item := range items {
		fmt.Fprintf(&b, "        %q,\n", item)
	}
	return "[\n" + b.String() + "    ]"
}
