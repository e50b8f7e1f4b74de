package remote

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	repb "github.com/bazelbuild/remote-apis/build/bazel/remote/execution/v2"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/galley/galley/internal/process"
)

// The input root of an action holds the private root, and a script that does on the worker what package process does
// here. The script writes the path of the private root to startedFile once it has found the right programs.
const (
	rootFolder  = "root"
	scriptFile  = "run.sh"
	startedFile = "started"
)

// prologue defines find_program HASH CANDIDATE..., which sets $found to a program with that SHA-256.
const prologue = `top=$(pwd -P)
PATH=${PATH:+$PATH:}/usr/local/bin:/usr/bin:/bin
mkdir "$top/bin" "$top/version" "$top/std" "$top/home" "$top/tmp" || exit
sum() { sha256sum 2>/dev/null || shasum -a 256; }
differs() { echo "its $1 is missing, or is not the same as on this machine" >&2; exit 1; }
find_program() {
	want=$1; shift
	for name; do
		found=$(command -v "$name") && case $(sum <"$found") in "$want"*) return;; esac
	done
	differs "${1##*/}"
}
offer() { printf '#!/bin/sh\nexec %s "$@"\n' "$(printf %s "$2" | sed 's/[^A-Za-z0-9/._-]/\\&/g')" >"$top/$1" && chmod +x "$top/$1" || exit; }
set --
for name in $utilities; do
	if [ -x "/usr/bin/$name" ]; then set -- "$@" "/usr/bin/$name"; elif [ -x "/bin/$name" ]; then set -- "$@" "/bin/$name"; fi
done
ln -s "$@" "$top/std" || exit
`

func quoteAll(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = process.Quote(word)
	}
	return strings.Join(quoted, " ")
}

// script returns the text of scriptFile.
func (c *Client) script(job *Job) (string, error) {
	var b strings.Builder
	fmt.Fprintf(&b, "utilities=%s\n%scd %s || exit\n", process.Quote(strings.Join(process.Utilities(), " ")), prologue,
		process.Quote(path.Join(rootFolder, job.Dir)))
	if job.Version != nil {
		command, err := c.commandLine(&b, job.Version, "version")
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&b, "case $(%s | sum) in %s*) ;; *) differs 'answer to version_cmd';; esac\n", command, addressOf(job.VersionOutput).hash())
	}
	command, err := c.commandLine(&b, job, "bin")
	b.WriteString("limit=\n")
	if job.Timeout > 0 { // not every server enforces one
		fmt.Fprintf(&b, "limit=$(command -v timeout) && limit=\"$limit -k 1 %.3f\"\n", job.Timeout.Seconds())
	}
	fmt.Fprintf(&b, "printf %%s \"$top/%s\" >\"$top/%s\"\nexec $limit %s\n", rootFolder, startedFile, command)
	return b.String(), err
}

// commandLine writes what finds a job's programs and puts its tools in the folder bin, and returns what then runs it.
func (c *Client) commandLine(b *strings.Builder, job *Job, bin string) (string, error) {
	tools, programs := job.Installed()
	programs = slices.AppendSeq(programs, maps.Keys(job.Programs))
	slices.Sort(programs)
	programs = slices.Compact(programs)
	for i, local := range programs {
		in := process.Input{Path: local, Source: local, Digest: job.Programs[local]}
		if in.Digest.IsZero() {
			return "", fmt.Errorf("%s is not among the programs of the step's key", local)
		}
		program, err := c.blobOf(in.Digest, in.WriteContent)
		if err != nil {
			return "", err
		}
		candidates := []string{local}
		if local == job.Start() || slices.Contains(slices.Collect(maps.Values(tools)), local) {
			candidates = append(candidates, filepath.Base(local)) // a #! line or a shell command, though, names one place
		}
		fmt.Fprintf(b, "find_program %s %s; program%d=$found\n", program.hash(), quoteAll(candidates), i)
	}
	locate := func(program string) string {
		if i := slices.Index(programs, program); i >= 0 {
			return fmt.Sprintf(`"$program%d"`, i)
		}
		return `"$top"/` + process.Quote(path.Join(rootFolder, program))
	}
	for _, name := range slices.Sorted(maps.Keys(tools)) {
		fmt.Fprintf(b, "offer %s %s\n", process.Quote(bin+"/"+name), locate(tools[name]))
	}
	command := "/bin/sh -c " + process.Quote(job.Shell)
	if len(job.Argv) > 0 {
		command = locate(job.Start()) + " " + quoteAll(job.Argv[1:])
	}
	return fmt.Sprintf(`env -i HOME="$top/home" TMPDIR="$top/tmp" PATH="$top/%s:$top/std" %s %s 2>&1 </dev/null`,
		bin, quoteAll(job.Environment()), command), nil
}

// A folder is a node of an input root.
type folder struct {
	files   map[string]*repb.FileNode
	folders map[string]*folder
}

func newFolder() *folder { return &folder{map[string]*repb.FileNode{}, map[string]*folder{}} }

// below returns the folder at a path, making it if need be.
func (f *folder) below(dir string) *folder {
	for name := range strings.SplitSeq(dir, "/") {
		if name != "" && name != "." {
			if f.folders[name] == nil {
				f.folders[name] = newFolder()
			}
			f = f.folders[name]
		}
	}
	return f
}

func (f *folder) add(file string, b blob, executable bool) {
	dir, name := path.Split(file)
	f.below(dir).files[name] = &repb.FileNode{Name: name, Digest: b.proto(), IsExecutable: executable}
}

// encode appends the Directory messages of a tree, its own last.
func (f *folder) encode(blobs []blob) (_ []blob, err error) {
	directory := &repb.Directory{}
	for _, name := range slices.Sorted(maps.Keys(f.files)) {
		directory.Files = append(directory.Files, f.files[name])
	}
	for _, name := range slices.Sorted(maps.Keys(f.folders)) {
		if blobs, err = f.folders[name].encode(blobs); err != nil {
			return nil, err
		}
		directory.Directories = append(directory.Directories, &repb.DirectoryNode{Name: name, Digest: blobs[len(blobs)-1].proto()})
	}
	b, err := messageBlob(directory)
	return append(blobs, b), err
}

// actionFor returns all the blobs of a job's action, the Action itself last.
func (c *Client) actionFor(job *Job) ([]blob, error) {
	script, err := c.script(job)
	if err != nil {
		return nil, err
	}
	blobs, top := []blob{literal([]byte(script))}, newFolder()
	top.add(scriptFile, blobs[0], false)
	root := top.below(rootFolder)
	root.below(job.Dir)
	for i := range job.Inputs {
		in := &job.Inputs[i]
		b, err := c.blobOf(in.Digest, in.WriteContent)
		if err != nil {
			return nil, err
		}
		root.add(in.Path, b, in.Executable)
		blobs = append(blobs, b)
	}
	command := &repb.Command{Arguments: []string{"/bin/sh", scriptFile}, OutputPaths: []string{startedFile}}
	files, folders := []string{startedFile}, []string(nil)
	for _, out := range job.Written() {
		name := path.Join(rootFolder, out)
		command.OutputPaths = append(command.OutputPaths, name)
		root.below(path.Dir(out)) // for a folder, itself
		if strings.HasSuffix(out, "/") {
			folders = append(folders, name)
		} else {
			files = append(files, name)
		}
	}
	slices.Sort(command.OutputPaths)
	slices.Sort(files)
	slices.Sort(folders)
	command.OutputFiles, command.OutputDirectories, command.Platform = files, folders, c.platform //nolint:staticcheck // servers before 2.2 read these
	if blobs, err = top.encode(blobs); err != nil {
		return nil, err
	}
	commandBlob, err := messageBlob(command)
	if err != nil {
		return nil, err
	}
	action := &repb.Action{CommandDigest: commandBlob.proto(), InputRootDigest: blobs[len(blobs)-1].proto(), Platform: c.platform}
	if job.Timeout > 0 {
		action.Timeout = durationpb.New(job.Timeout + c.farm.timeout) // the script's own comes first
	}
	actionBlob, err := messageBlob(action)
	return append(blobs, commandBlob, actionBlob), err
}
