package scan

import (
	"fmt"
	"path"
	"strings"
	"testing"
)

// samples have each reference's span between « and ».
var samples = []struct{ path, text, targets string }{
	{"m/a.OBJ", "# mtllib no.mtl\nmtllib «my model.mtl» «../b.MTL» # two\nv 0 0 0\n  mtllib \"«q r.mtl»\"\nusemtl x\n", "m/my model.mtl|b.MTL|m/q r.mtl"},
	{"m/a.mtl", "newmtl m\nmap_Kd -s 1 2 -o 0.5 -clamp on «tex\\Material #2.png»\n\tbump -bm 0.2 «1.png» #note\nmap_aat on\nmap_d .\nNs 3\nnorm «z\u030caba.png»",
		"m/tex/Material #2.png|m/1.png|m/žaba.png"},
	{"m/a.tmx", `<?xml version="1.0" encoding="UTF-8"?>
<map><editorsettings><export target="out.json"/></editorsettings><!-- <image source="no.png"/> -->
 <tileset firstgid='"' source="«../t &amp; u.tsx»"/><tileset source=":/automap-tiles.tsx"/>
 <imagelayer><image width="1"
   source='«sky.png»'/></imagelayer><object template="«door.tx»"/>
 <property value="«creak.wav»" type="file"/><property type="file" value=""/><property name="file" value="no.txt"/></map>`,
		"t & u.tsx|m/sky.png|m/door.tx|m/creak.wav"},
	{"m/a.tmj", `{"layers": [{"data": [1, 2], "image": "«art\/sky.png»", "objects": [{"template": "«d.tj»", "type": "file"}]}],
 "properties": [{"value": "«a.wav»", "type": "file"}, {"type": "string", "value": "no"}, {"type": "class", "value": {"image": "no"}}],
 "tilesets": [{"source": "«\u017e.tsj»"}]}`, "m/art/sky.png|m/d.tj|m/a.wav|m/ž.tsj"},
	{"m/Button.tsx", `import x from "y"; const a = <image source="no.png"/>`, ""},
	{"g/s/a.tscn", `[gd_scene format=3]
; [ext_resource path="res://no.png"]
[ext_resource type="Texture2D" uid="uid://x" path="«res://art/it\'s.png»" id="1"]
[ext_resource path="«../b.tres»" type="Theme" id=2]
[sub_resource type="GDScript" id="s"]
script/source = "print(\"
[ext_resource path=\"res://no.png\"]"
[node name="a" groups=["x"] instance_placeholder="«res://later.tscn»"]
path = "res://maybe.txt"`, "g/art/it's.png|g/b.tres|g/later.tscn"},
	{"g/project.godot", `[application]
config/name="res://no"
run/main_scene="«res://main.tscn»"
config/icon="uid://abc"
[autoload]
Save="*«res://save.gd»"
Empty=""
[editor_plugins]
enabled=PackedStringArray("res://addons/no.cfg")`, "g/main.tscn|g/save.gd"},
}

var unmark = strings.NewReplacer("«", "", "»", "")

func TestScanHoweverTheFileIsSaved(t *testing.T) {
	for _, sample := range samples {
		for _, marked := range []string{sample.text, "\ufeff" + strings.ReplaceAll(sample.text, "\n", "\r\n")} {
			data := unmark.Replace(marked)
			refs, err := Scan(sample.path, []byte(data), "g")
			if err != nil {
				t.Fatal(err)
			}
			var targets []string
			got, at := "", 0
			for _, ref := range refs {
				targets, got, at = append(targets, ref.Target), got+data[at:ref.Start]+"«"+data[ref.Start:ref.End]+"»", ref.End
			}
			if got += data[at:]; got != marked || strings.Join(targets, "|") != sample.targets {
				t.Errorf("%s: found %q in\n%s", sample.path, targets, got)
			}
		}
	}
}

func TestRelinkedFilesNameTheCookedPaths(t *testing.T) {
	for _, sample := range samples {
		data := []byte(unmark.Replace(sample.text))
		refs, _ := Scan(sample.path, data, "g")
		if same, err := Relink(sample.path, sample.path, data, refs, func(r Ref) Link { return Link{Path: r.Target} }); err != nil || string(same) != string(data) {
			t.Errorf("%s changed, though nothing moved: %v", sample.path, err)
		}
		moved := func(r Ref) Link { return Link{Path: path.Join(path.Dir(r.Target), "<it's> & "+path.Base(r.Target))} }
		for _, cooked := range []string{sample.path, "elsewhere/" + path.Base(sample.path)} {
			out, err := Relink(sample.path, cooked, data, refs, moved)
			again, scanErr := Scan(cooked, out, "g")
			if err != nil || scanErr != nil || len(again) != len(refs) {
				t.Fatalf("%s: %v, %v:\n%s", sample.path, err, scanErr, out)
			}
			for i, ref := range again {
				if ref.Target != moved(refs[i]).Path {
					t.Errorf("%s names %s, not %s", cooked, ref.Target, moved(refs[i]).Path)
				}
			}
		}
	}
}

func TestRelinkOfAUsersFormat(t *testing.T) {
	for _, c := range []struct{ text, target, to, want string }{
		{`play «a.wav»`, "d/a.wav", "d/a.ogg", `play a.ogg`},
		{`play «//d/a.wav»`, "d/a.wav", "d/a.ogg", `play //d/a.ogg`},
		{`play «sfx:a.wav»`, "sounds/a.wav", "sounds/a.ogg", `play sfx:a.ogg`},
		{`play «a»`, "sounds/a.wav", "sounds/a.ogg", `play a`},
		{`go «//cave:cave»`, "//cave:cave", "cave/cave.glb", `go ../cave/cave.glb`},
		{`{"s": «"a.wav"»}`, "d/a.wav", `d/"a".ogg`, `{"s": "\"a\".ogg"}`},
		{`{"s": "«a.wav»"}`, "d/a.wav", "", `{"s": null}`},
		{`{"«a.wav»": 1}`, "d/a.wav", "", `{"a.wav": 1}`},
		{`play "«a.wav»"`, "d/a.wav", "", `play "a.wav"`},
		{`«»play a`, "d/a.wav", "d/a.ogg", "d/x.lvl: d/a.wav cooks to d/a.ogg, but this file's reference to it cannot be rewritten"},
		{`play «17»`, "d/a.wav", "d/a.ogg", `d/x.lvl:1: d/a.wav cooks to d/a.ogg, but "17" does not spell its path, so it cannot be rewritten`},
	} {
		ref := Ref{Target: c.target, Start: strings.Index(c.text, "«"), End: strings.Index(c.text, "»") - len("«")}
		out, err := Relink("d/x.lvl", "d/x.lvl", []byte(unmark.Replace(c.text)), []Ref{ref, ref}, func(Ref) Link { return Link{c.to, c.to == ""} })
		got := string(out)
		if err != nil {
			got, _, _ = strings.Cut(err.Error(), "\n")
		}
		if got != c.want {
			t.Errorf("%s\n got: %s\nwant: %s", c.text, got, c.want)
		}
	}
}

func TestScanErrors(t *testing.T) {
	for _, c := range [][3]string{
		{"a.mtl", "\nmap_Kd C:\\art\\x.png", "a.mtl:2: \"C:/art/x.png\" is an absolute path\n  help: write it relative to the file that names it"},
		{"a.obj", "\xff\xfem\x00", "a.obj:1: the file is UTF-16 text, in which its references cannot be found\n  help: save it as UTF-8"},
		{"a.tmx", "<map>\n<layer>", "a.tmx:2: the file is not valid XML: unexpected EOF\n  help: open it in Tiled and save it again"},
		{"a.tmj", "{\n\"layers\": [", "a.tmj:2: the file is not valid JSON: unexpected EOF\n  help: open it in Tiled and save it again"},
		{"a.tres", "\nx = \"open", "a.tres:2: a string that starts here never ends\n  help: close it, or restore the file from version control"},
	} {
		if _, err := Scan(c[0], []byte(c[1]), ""); fmt.Sprint(err) != c[2] {
			t.Errorf("got: %v\nwant: %s", err, c[2])
		}
	}
}

func FuzzScan(f *testing.F) {
	for i, sample := range samples {
		f.Add(uint8(i), []byte(unmark.Replace(sample.text)))
	}
	f.Fuzz(func(t *testing.T, sample uint8, data []byte) {
		name := samples[int(sample)%len(samples)].path
		refs, _ := Scan(name, data, "g")
		for _, ref := range refs {
			if ref.Start < 0 || ref.Start >= ref.End || ref.End > len(data) {
				t.Fatalf("%+v in %d bytes", ref, len(data))
			}
		}
	})
}
