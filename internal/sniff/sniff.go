// Package sniff recognises what editors and version control leave at the start of a file.
//
// It promises that every reader of the project's files agrees on these marks, and it looks only at the first bytes.
package sniff

import "bytes"

// ByteOrderMark starts a UTF-8 file as some editors save it.
const ByteOrderMark = "\ufeff"

// LFSHeader starts the pointer that Git LFS leaves in place of a file that has not been fetched.
const LFSHeader = "version https://git-lfs.github.com/spec/"

// LFSHelp says how to get the file that a pointer stands for.
const LFSHelp = "run: git lfs pull"

// TrimMark returns text without its byte order mark.
func TrimMark(text []byte) []byte { return bytes.TrimPrefix(text, []byte(ByteOrderMark)) }

// IsUTF16 reports whether text starts with a byte order mark of UTF-16.
func IsUTF16(text []byte) bool {
	return bytes.HasPrefix(text, []byte("\xff\xfe")) || bytes.HasPrefix(text, []byte("\xfe\xff"))
}

// IsLFSPointer reports whether data is a Git LFS pointer.
func IsLFSPointer(data []byte) bool { return bytes.HasPrefix(data, []byte(LFSHeader)) }
