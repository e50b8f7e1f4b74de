package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/galley/galley/rules/decl"
	"github.com/galley/galley/rules/lang"
	"github.com/galley/galley/starlark"
)

func readPage(t *testing.T, page string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(repository, page))
	must(t, err)
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

// matches returns the first group of each match of a pattern.
func matches(pattern, text string) (list []string) {
	for _, m := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		list = append(list, m[1])
	}
	return list
}

// Each command has a row, which names exactly its flags. The common flags have rows of their own.
func TestCommandLinePageIsComplete(t *testing.T) {
	page := readPage(t, "docs/command-line.md")
	var visit func(command ...string)
	visit = func(command ...string) {
		output, err := exec.CommandContext(t.Context(), "galley", append(command, "--help")...).Output()
		must(t, err)
		help, _, _ := strings.Cut(string(output), "Global Flags:")
		flags := slices.DeleteFunc(matches(`(?m)^ +(?:-\w, )?(--[\w-]+)`, help), func(flag string) bool { return flag == "--help" || flag == "--version" })
		children := matches(`(?m)^  (\S+)`, strings.Join(matches(`(?s)Available Commands:(.*?)\n\n`, help), ""))
		if len(command) == 1 && command[0] == "completion" {
			children = nil
		}
		rows := "(?m)^\\| `galley " + strings.Join(command, " ") + "\\b(.*)"
		if command == nil {
			rows = "(?m)^\\| (`-[^|]*)"
		}
		found := matches(rows, page)
		documented := slices.Compact(slices.Sorted(slices.Values(matches("`(--[\\w-]+)", strings.Join(found, "")))))
		if slices.Sort(flags); found == nil || (command == nil || children == nil) && !slices.Equal(documented, flags) {
			t.Errorf("galley %s has the flags %q, and its %d rows in docs/command-line.md have %q", strings.Join(command, " "), flags, len(found), documented)
		}
		for _, child := range children {
			if child != "help" {
				visit(append(slices.Clone(command), child)...)
			}
		}
	}
	visit()
}

func TestEveryVariableIsDocumented(t *testing.T) {
	page := readPage(t, "docs/command-line.md")
	forTests := []string{"GALLEY_CORPUS", "GALLEY_UPDATE_GOLDEN"}
	for _, source := range pages(t, "*/*.go", "*/*/*.go") {
		if strings.HasSuffix(source, "_test.go") {
			continue
		}
		for _, name := range matches(`(?:Getenv|LookupEnv)\("(GALLEY_\w+)"`, readPage(t, source)) {
			if !strings.Contains(page, "`"+name+"`") && !slices.Contains(forTests, name) {
				t.Errorf("%s reads %s, which docs/command-line.md lacks", source, name)
			}
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range pages(t, "*.md", "docs/*.md", "examples/*.md", "examples/*/README.md") {
		for _, link := range matches(`\]\(([^):\s]+)\)`, readPage(t, page)) {
			file, anchor, _ := strings.Cut(link, "#")
			target := page
			if file != "" {
				target = path.Join(path.Dir(page), file)
			}
			if _, err := fs.Stat(os.DirFS(repository), target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if heading := `(?mi)^#+ (\W*` + strings.ReplaceAll(anchor, "-", `\W+`) + `\W*)$`; anchor != "" && matches(heading, readPage(t, target)) == nil {
				t.Errorf("%s: %s has no heading for #%s", page, target, anchor)
			}
		}
	}
	for _, page := range pages(t, "docs/*.md") {
		if !strings.Contains(readPage(t, "README.md"), "]("+page+") |") {
			t.Errorf("the README's table lacks %s", page)
		}
	}
}

// A snippetHost is the project that the manual's snippets are imagined in. Every glob finds one file.
type snippetHost struct{ project *decl.Project }

func (snippetHost) Load(path string) (lang.Library, error) { return nil, fs.ErrNotExist }

func (snippetHost) Glob(_ string, include, _ []string) ([]string, error) {
	return []string{strings.ReplaceAll(include[0], "*", "a")}, nil
}

func (h snippetHost) Project() (*decl.Project, error) { return h.project, nil }

func (snippetHost) Config() (decl.Config, error) {
	return decl.Config{Level: "development", Profile: decl.DefaultProfile}, nil
}

func TestSnippetsLoad(t *testing.T) {
	language := starlark.New()
	project, err := language.Project(t.Context(),
		[]byte(`project(levels = ["development", "playtest", "production"], profiles = [profile("web"), profile("mobile")])`), snippetHost{})
	must(t, err)
	for _, page := range pages(t, "README.md", "docs/*.md", "examples/*/README.md") {
		for _, b := range blocksOf(t, page) {
			if b.language != "python" {
				continue
			}
			if matches(`(?m)^(project)\(`, b.text) != nil {
				_, err = language.Project(t.Context(), []byte(b.text), snippetHost{})
			} else {
				_, _, err = language.Package(t.Context(), "BUILD", []byte(b.text), snippetHost{project})
			}
			if err != nil {
				t.Errorf("%s: %v", b.at, err)
			}
		}
	}
}
