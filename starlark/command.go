package starlark

import (
	"path"
	"path/filepath"
	"strings"
	"time"

	"go.starlark.net/starlark"

	"github.com/galley/galley/internal/process"
	"github.com/galley/galley/rules/decl"
)

func declareCommand(c *call, t *decl.Target) {
	outs := each(c, "outs", c.asOut)
	if outs == nil {
		c.failf("outs", "a command must make at least one file")
	}
	if len(outs) > 1 {
		seen := make(map[string]bool, len(outs))
		for _, out := range outs {
			if seen[out] {
				c.failf("outs", "%s is listed twice", out)
			}
			seen[out] = true
		}
	}
	t.Command = &decl.Command{Program: c.program(len(outs)), Srcs: each(c, "srcs", c.asAsset), Outs: outs, Refs: c.refs()}
}

func (c *call) asOut(param string, v starlark.Value) string {
	out := c.asPath(param, v)
	if text := c.asText(param, v); strings.HasSuffix(text, "/") || strings.HasSuffix(text, `\`) {
		return out + "/"
	}
	return out
}

func declareCommandPass(c *call, t *decl.Target) {
	t.CommandPass = &decl.CommandPass{Program: c.program(1), Ext: c.ext()}
}

// ext returns ".ogg", "+.spv" or "".
func (c *call) ext() string {
	ext := c.text("ext")
	if bare := strings.TrimPrefix(ext, "+"); ext != "" && (len(bare) < 2 || bare[0] != '.' || strings.ContainsAny(bare, `/\`)) {
		c.failf("ext", `expected ".ogg" to replace the extension or "+.spv" to add one, not %q`, ext)
	}
	return ext
}

func (c *call) program(outs int) decl.Program {
	p := decl.Program{Tools: each(c, "tools", c.asTool), PassEnv: c.texts("pass_env"), Depfile: c.flag("depfile", false),
		MayRead: c.names("may_read"), Timeout: decl.Duration(c.timeout()), Install: c.text("install")}
	if p.Argv, p.Shell = c.commandLine("cmd"); p.Argv == nil && strings.TrimSpace(p.Shell) == "" {
		c.failf("cmd", "there is nothing to run")
	}
	c.check("", process.Check(p.Argv, p.Shell, outs, len(p.Tools), p.Depfile))
	var shell string
	if p.VersionArgv, shell = c.commandLine("version_cmd"); shell != "" {
		p.VersionArgv = []string{"sh", "-c", shell}
	}
	for _, variable := range c.entries("env") {
		if variable.key == "" || strings.Contains(variable.key, "=") {
			c.failf("env", "%q cannot be the name of a variable", variable.key)
		}
		if p.Env == nil {
			p.Env = map[string]string{}
		}
		if variable.value != nil {
			p.Env[variable.key] = c.asArgument("env", variable.value)
		}
	}
	return p
}

func (c *call) commandLine(param string) (argv []string, shell string) {
	if text, ok := c.get(param).(starlark.String); ok {
		return nil, c.asText(param, text)
	}
	return each(c, param, c.asArgument), ""
}

// asArgument returns a string, or spells a number.
func (c *call) asArgument(param string, v starlark.Value) string {
	switch v.(type) {
	case starlark.Int, starlark.Float:
		return v.String()
	}
	return c.asText(param, v)
}

func (c *call) asTool(param string, v starlark.Value) decl.Tool {
	text := c.asText(param, v)
	if !strings.HasPrefix(text, "//") && (path.IsAbs(text) || filepath.IsAbs(text)) {
		return decl.Tool{OnPath: text}
	}
	tool := decl.Tool{Name: c.asAsset(param, v)}
	if !strings.ContainsAny(text, `:/\`) && !strings.HasPrefix(tool.Name, "//") {
		tool.OnPath = text
	}
	return tool
}

func (c *call) timeout() time.Duration {
	v := c.get("timeout")
	if v == nil {
		return 0
	}
	const longest = 365 * 24 * time.Hour
	seconds, _ := starlark.AsFloat(v)
	if text, ok := v.(starlark.String); ok {
		duration, _ := time.ParseDuration(string(text))
		seconds = duration.Seconds()
	}
	if !(seconds >= 1e-3 && seconds <= longest.Seconds()) {
		c.mismatch("timeout", `a number of seconds, or a time such as "90s" or "5m"`, v)
	}
	return time.Duration(seconds * float64(time.Second)).Round(time.Microsecond)
}
