package process

import (
	"slices"
	"strings"
	"testing"
)

func TestExpandArgv(t *testing.T) {
	vars := Vars{
		Dir: "sfx", In: []string{"sfx/-a b.wav", "lib/c.wav"}, Out: []string{"sfx/o/", "sfx/@x"},
		Tool: []Tool{{Name: "oggenc"}, {Path: "sfx/gen.sh"}}, Depfile: "sfx/d.d",
	}
	got, _, err := Expand([]string{"$tool[1]", "$tool[0]", "$in", "--to=$out[0]/x", "$out[1]", "$$in", "", "$depfile"}, "", vars)
	want := []string{"./gen.sh", "oggenc", "./-a b.wav", "../lib/c.wav", "--to=o/x", "./@x", "$in", "", "d.d"}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	if _, _, err := Expand([]string{"--from=$in"}, "", vars); err == nil || !strings.Contains(err.Error(), "2 paths") {
		t.Errorf("two paths in one argument: %v", err)
	}
}

func TestCheck(t *testing.T) {
	for cmd, want := range map[string]string{
		"cat $in[7] $$HOME $$$out > $out[0]": "",
		"echo $HOME":                         "$$HOME",
		"echo $input":                        "$$input",
		"echo $":                             "$$",
		"echo $out[1]":                       "outs is 1",
		"echo $in[x]":                        "malformed index",
		"$tool":                              "tools is 0",
		"cc -MF $depfile":                    "depfile = True",
	} {
		if err := Check(nil, cmd, 1, 0, false); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("Check(%q) = %v, want %q", cmd, err, want)
		}
	}
}

func TestParseDepfile(t *testing.T) {
	for text, want := range map[string][]string{
		"":                                    nil,
		"a.o: a.c \\\n  b.h\nb.h:\n":          {"a.c", "b.h"},
		"\ufeffa.o b.o : a.c\\\r\n b.h\r\n":   {"a.c", "b.h"},
		`o: a\ b c\#d $$e f\:g h\\ i j\\\ k`:  {"a b", "c#d", "$e", "f:g", `h\`, "i", `j\ k`},
		`C:\out\a.o: C:\src\a.c inc\b.h`:      {`C:\src\a.c`, `inc\b.h`},
		"# note\no:\\\n n#1.png # note\np: q": {"n#1.png", "q"},
	} {
		if got, err := ParseDepfile([]byte(text)); err != nil || !slices.Equal(got, want) {
			t.Errorf("ParseDepfile(%q) = %q, %v; want %q", text, got, err, want)
		}
	}
	if _, err := ParseDepfile([]byte("a: b\nc d\n")); err == nil || !strings.Contains(err.Error(), "line 2") {
		t.Errorf("a line without a colon: %v", err)
	}
}

func FuzzDepfile(f *testing.F) {
	f.Add("a.o: a\\ b.c \\\n $$b.h # c\n")
	f.Add(`C:\a: b\\`)
	escape := strings.NewReplacer(" ", `\ `, "\t", "\\\t", "#", `\#`, "$", "$$")
	f.Fuzz(func(t *testing.T, text string) {
		if deps, _ := ParseDepfile([]byte(text)); slices.Contains(deps, "") {
			t.Errorf("an empty name in %q", deps)
		}
		if text != "" && !strings.ContainsAny(text, "\\\r\n") {
			if deps, err := ParseDepfile([]byte("out: " + escape.Replace(text))); err != nil || !slices.Equal(deps, []string{text}) {
				t.Errorf("%q came back as %q, %v", text, deps, err)
			}
		}
	})
}
