package headless

import "testing"

func TestRecordsAsEnginesWriteThem(t *testing.T) {
	r := record("\ufeff{\"version\": 1.0, \"display\": {\"width\": 640.0, \"height\": 360}}\r\n\r\n" +
		`{"load": ["res://ui\\b.png", "./a.png"], "text": null, "state": {"open": true}}` + "\r\n" + `{"used": ["a.png", "c.ogg"]}`)
	expect(t, "paths", r.Paths(), "[a.png c.ogg ui/b.png]")
	expect(t, "encoded", string(must(r.Encode())), `{"version": 1, "display": {"width": 640, "height": 360}}
{"load": ["ui/b.png", "a.png"], "state": {"open": "on"}}
{"used": ["a.png", "c.ogg"]}
`)
}

func TestBadRecords(t *testing.T) {
	const header = "{\"version\": 1}\n"
	for text, want := range map[string]string{
		"":                         "r: the record is empty\n  help: start it with the line {\"version\": 1}",
		`{"load": []}`:             "r:1: the record's first line has no version\n  help: start it with the line {\"version\": 1}",
		`{"version": 2, "new": 1}`: "r:1: the record has version 2, and this Galley reads version 1",
		header + `{"laod": []}`:    "r:2: a record has no key \"laod\" there\n  help: did you mean \"load\"?",
		header + `[]`:              "r:2: the line is not a JSON object\n  help: write {} for a frame in which nothing happens",
		header + `{"input": [{}]}`: "r:2: an input has exactly one of \"press\", \"release\" and \"axis\"\n  help: write it like {\"press\": \"jump\"}",
		header + `{"load": ["a`:    "r:2: the line is not valid JSON: unexpected EOF\n  help: a record has one whole object a line; if the game stopped while writing this one, delete it",
		header + `{"load": "a"}`: "r:2: the value at \"load\" has the wrong type\n  help: " +
			`a frame looks like {"load": ["ui/title.png"], "input": [{"press": "jump"}], "state": {"time": "night"}}`,
	} {
		_, err := ParseRecord("r", []byte(text))
		expect(t, text, err, want)
	}
}
