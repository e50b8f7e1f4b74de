package scan

import (
	"bytes"
	"strings"

	"github.com/galley/galley/internal/names"
)

const godotScheme = "res://"

// scanGodot reads a text scene, a text resource or the project's settings. All three are sections in brackets and
// `key = value` lines, where a string may run over several lines and hold anything, such as a whole script.
func scanGodot(s *source) error {
	var section, key string
	depth, keyStart, lineStart := 0, s.start, true
	for at := s.start; at < len(s.data); at++ {
		switch c := s.data[at]; c {
		case ';':
			for at+1 < len(s.data) && s.data[at+1] != '\n' {
				at++
			}
		case '[', '{', '(':
			if c == '[' && depth == 0 && lineStart {
				rest := s.data[at+1:]
				section = string(rest[:max(bytes.IndexAny(rest, " \t]"), 0)])
			}
			depth++
		case ']', '}', ')':
			depth = max(depth-1, 0)
		case '=':
			key = string(bytes.TrimSpace(s.data[keyStart:at]))
			keyStart = at
		case '"':
			end := at + 1
			for ; end < len(s.data) && s.data[end] != '"'; end++ {
				if s.data[end] == '\\' {
					end++
				}
			}
			if end >= len(s.data) {
				return s.errorAt(at, "a string that starts here never ends", "close it, or restore the file from version control")
			}
			if err := s.godotString(section, key, at+1, end); err != nil {
				return err
			}
			at, key = end, ""
		default:
			if !blank(c) && at > 0 && blank(s.data[at-1]) {
				keyStart = at
			}
		}
		lineStart = s.data[at] == '\n' || lineStart && blank(s.data[at])
	}
	return nil
}

// godotString notes the string at start:end if it names a file without which Godot fails. Other strings may look like
// paths, but nothing says that they are files, or that those exist.
func (s *source) godotString(section, key string, start, end int) error {
	external, placeholder := section == "ext_resource" && key == "path", section == "node" && key == "instance_placeholder"
	setting := names.Ext(s.path) == ".godot" && key != "" && (section == "autoload" || loadedSetting(section+"/"+key))
	if !external && !placeholder && !setting {
		return nil
	}
	if setting && s.data[start] == '*' { // marks an autoload as a global
		start++
	}
	folder := s.godotRoot
	text, rooted := strings.CutPrefix(godotText{}.decode(s.data[start:end]), godotScheme)
	if text == "" || strings.Contains(text, "://") || strings.HasPrefix(text, ".godot/") || !rooted && !external {
		return nil
	}
	if !rooted {
		folder = names.Folder(s.path)
	}
	if err := s.add(folder, text, start, end); err != nil {
		return err
	}
	s.refs[len(s.refs)-1].Soft = placeholder
	return nil
}

// loadedSetting reports whether Godot loads the file that a project setting names when the game starts.
func loadedSetting(name string) bool {
	switch name {
	case "application/run/main_scene", "application/config/icon", "application/boot_splash/image",
		"audio/buses/default_bus_layout", "display/mouse_cursor/custom_image", "gui/theme/custom", "gui/theme/custom_font",
		"rendering/environment/default_environment", "rendering/environment/defaults/default_environment":
		return true
	}
	return false
}
