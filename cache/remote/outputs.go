package remote

import (
	"bytes"
	"cmp"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	repb "github.com/bazelbuild/remote-apis/build/bazel/remote/execution/v2"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/galley/galley/internal/process"
)

// Limits on an output folder, whose tree can name far more than it holds.
const (
	maxTreeEntries = 1 << 20
	maxTreePath    = 4096
)

func lastLine(log []byte) string {
	log = bytes.TrimSpace(log)
	return string(log[bytes.LastIndexByte(log, '\n')+1:])
}

func outputFile(result *repb.ActionResult, name string) *repb.OutputFile {
	i := slices.IndexFunc(result.GetOutputFiles(), func(file *repb.OutputFile) bool { return file.GetPath() == name })
	if i < 0 {
		return nil
	}
	return result.GetOutputFiles()[i]
}

// collect downloads the outs of a job. It looks for the paths that the job declared, and ignores any others.
func (c *Client) collect(job *Job, result *repb.ActionResult, log []byte) (files []File, outcome process.Outcome, err error) {
	var nodes []*repb.FileNode // named by their whole path
	for _, out := range job.Written() {
		name, isFolder := path.Join(rootFolder, out), strings.HasSuffix(out, "/")
		file := outputFile(result, name)
		i := slices.IndexFunc(result.GetOutputDirectories(), func(d *repb.OutputDirectory) bool { return d.GetPath() == name })
		switch {
		case !isFolder && file != nil:
			nodes = append(nodes, &repb.FileNode{Name: out, Digest: file.GetDigest(), IsExecutable: file.GetIsExecutable()})
		case isFolder && i >= 0:
			tree, err := c.runs.readAll(result.GetOutputDirectories()[i].GetTreeDigest())
			if err == nil {
				nodes, err = appendTree(nodes, out, tree)
			}
			if err != nil {
				return nil, outcome, err
			}
		default:
			return nil, outcome, ErrLocal // which tells a missing out from a link, and from a worker's fault
		}
	}
	files = make([]File, len(nodes))
	downloads := make([]*download, len(nodes))
	for i, node := range nodes {
		a, err := parseAddress(node.GetDigest())
		if err != nil {
			return nil, outcome, err
		}
		files[i] = File{Path: node.GetName(), Executable: node.GetIsExecutable()}
		downloads[i] = &download{a, func(r io.Reader) (err error) {
			if files[i].Digest, files[i].Size, err = c.store.PutReader(r); err != nil {
				return err
			}
			return c.remember(files[i].Digest, a)
		}}
	}
	if err := cmp.Or(c.runs.fetch(downloads)...); err != nil {
		return nil, outcome, err
	}
	outcome.Log = log
	if job.Depfile == "" {
		return files, outcome, nil
	}
	depfile := files[len(files)-1]
	root, err := c.runs.readAll(outputFile(result, startedFile).GetDigest())
	if err != nil || depfile.Size > process.MaxDepfile {
		return nil, outcome, cmp.Or(err, ErrLocal)
	}
	data, err := c.store.Get(depfile.Digest)
	if err == nil {
		outcome.Deps, err = job.Deps(data, string(root), job.Project)
	}
	return files[:len(files)-1], outcome, err
}

// parseTree returns the root of a Tree, and its children by the address of their bytes as they were sent.
func parseTree(data []byte) (root *repb.Directory, children map[address]*repb.Directory, err error) {
	const rootField, childField = 1, 2
	root, children = &repb.Directory{}, map[address]*repb.Directory{}
	for len(data) > 0 {
		field, kind, n := protowire.ConsumeField(data)
		if n < 0 {
			return nil, nil, errCorrupt
		}
		if kind == protowire.BytesType && (field == rootField || field == childField) {
			_, _, tag := protowire.ConsumeTag(data)
			body, _ := protowire.ConsumeBytes(data[tag:])
			directory := &repb.Directory{}
			if proto.Unmarshal(body, directory) != nil {
				return nil, nil, errCorrupt
			}
			if children[addressOf(body)] = directory; field == rootField {
				root = directory
			}
		}
		data = data[n:]
	}
	return root, children, nil
}

// appendTree appends the files of an output folder, in the order of a local run. out ends in "/".
func appendTree(nodes []*repb.FileNode, out string, tree []byte) ([]*repb.FileNode, error) {
	root, children, err := parseTree(tree)
	if err != nil {
		return nil, err
	}
	entries := 0
	var walk func(prefix string, directory *repb.Directory) error
	walk = func(prefix string, directory *repb.Directory) error {
		if entries += 1 + len(directory.GetFiles()); directory == nil || entries > maxTreeEntries || len(prefix) > maxTreePath {
			return errCorrupt
		}
		if len(directory.GetSymlinks()) > 0 {
			return ErrLocal
		}
		type entry struct {
			name   string
			file   *repb.FileNode
			folder *repb.DirectoryNode
		}
		var listed []entry
		for _, file := range directory.GetFiles() {
			listed = append(listed, entry{name: file.GetName(), file: file})
		}
		for _, folder := range directory.GetDirectories() {
			listed = append(listed, entry{name: folder.GetName(), folder: folder})
		}
		slices.SortFunc(listed, func(a, b entry) int { return cmp.Compare(a.name, b.name) })
		for i, e := range listed {
			if e.name == "." || !filepath.IsLocal(e.name) || strings.ContainsAny(e.name, "/\\\x00") || i > 0 && e.name == listed[i-1].name {
				return errCorrupt
			}
			if e.file != nil {
				nodes = append(nodes, &repb.FileNode{Name: prefix + e.name, Digest: e.file.GetDigest(), IsExecutable: e.file.GetIsExecutable()})
				continue
			}
			a, err := parseAddress(e.folder.GetDigest())
			if err = cmp.Or(err, walk(prefix+e.name+"/", children[a])); err != nil {
				return err
			}
		}
		return nil
	}
	err = walk(out, root)
	return nodes, err
}
