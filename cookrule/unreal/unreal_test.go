package unreal

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func imported(ini string) string {
	build, notes, err := Import("game.ini", []byte(ini))
	if err != nil {
		return err.Error()
	}
	for _, note := range notes {
		build = fmt.Appendln(build, note)
	}
	return string(build)
}

func fixture(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func TestImportHoweverTheFileIsSaved(t *testing.T) {
	ini, want := fixture(t, "DefaultGame.ini"), fixture(t, "want.txt")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(ini, "\n", "\r\n"))
	for name, variant := range map[string]string{
		"plain":  ini,
		"BOM":    "\ufeff" + ini,
		"UTF-16": utf16,
		"CR":     strings.ReplaceAll(ini, "\n", "\r"),
		"spaced": strings.NewReplacer("=", " = ", ",", " , ", "\n", " \t\n  ").Replace(ini),
		"case":   strings.NewReplacer("DirectoriesTo", "directoriesto", "AssetManagerSettings", "assetmanagersettings", "CookRule", "cookrule").Replace(ini),
		"quoted": strings.NewReplacer(`(Path=/Game/Gone)`, `"(Path=/Game/Gone)"`, `(Path="/Game/UI")`, `"(Path=\"/Game/UI\")"`).Replace(ini),
		"NFD":    strings.ReplaceAll(ini, "Ž", "Z\u030c"),
	} {
		if got := imported(variant); got != want {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}

func TestWhatCannotBeReadIsAnError(t *testing.T) {
	const header = "[/Script/Engine.AssetManagerSettings]\n+PrimaryAssetRules="
	for ini, want := range map[string]string{
		"[Other]\nKey=1":                         "game.ini: the file has neither asset manager nor packaging settings\n  help: give the project's Config/DefaultGame.ini",
		header + `(Rules=(Priority=1)`:           `game.ini:2: the value of PrimaryAssetRules cannot be read: a "," or ")" is missing`,
		header + `(PrimaryAssetId="Map:A)`:       "game.ini:2: the value of PrimaryAssetRules cannot be read: a quote is never closed",
		header + strings.Repeat("(", 100):        "game.ini:2: the value of PrimaryAssetRules cannot be read: its parentheses nest too deeply",
		header + `(Rules=(Priority=2147483647))`: "game.ini:2: Priority is 2147483647, and the limit is 1073741823; give it a number nearer to 0",
		header + `(Rules=(Priority=high))`:       `game.ini:2: Priority is a whole number, not "high"`,
		header + "(Rules=\\\n(CookRule=No))":     `game.ini:2: there is no cook rule "No"`,
	} {
		if got := imported(ini); got != want {
			t.Errorf("%s:\n got: %s\nwant: %s", ini, got, want)
		}
	}
}

func TestAnEditorOnlyTypeThatWouldShipIsNoted(t *testing.T) {
	for rule, noted := range map[string]bool{"AlwaysCook": true, "Unknown": false} {
		got := imported("[/Script/Engine.AssetManagerSettings]\n" +
			`+PrimaryAssetTypesToScan=(PrimaryAssetType="Tool",bIsEditorOnly=True,Directories=((Path="/Game/Tools")),Rules=(CookRule=` + rule + "))")
		if strings.Contains(got, "bIsEditorOnly is not carried over") != noted {
			t.Errorf("%s:\n%s", rule, got)
		}
	}
}
