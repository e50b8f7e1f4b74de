package stamp

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/windows"
)

// basicInfo is FILE_BASIC_INFO, the one place where Windows tells a file's change time.
type basicInfo struct {
	created, accessed, written, changed int64 // in units of 100 ns since 1601
	attributes, _                       uint32
}

const unixEpoch = 116444736000000000

// Of looks at a path. Finding nothing there is no error.
func Of(path string) (Info, error) {
	wide, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return Info{}, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	handle, err := windows.CreateFile(wide, windows.FILE_READ_ATTRIBUTES, share, nil, windows.OPEN_EXISTING,
		windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return Info{Stamp: Absent}, nil
	} else if err != nil {
		return Info{}, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	var file windows.ByHandleFileInformation
	var basic basicInfo
	if err := errors.Join(
		windows.GetFileInformationByHandle(handle, &file),
		windows.GetFileInformationByHandleEx(handle, windows.FileBasicInfo, (*byte)(unsafe.Pointer(&basic)), uint32(unsafe.Sizeof(basic))),
	); err != nil {
		return Info{}, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	size := int64(file.FileSizeHigh)<<32 | int64(file.FileSizeLow)
	isFolder := basic.attributes&windows.FILE_ATTRIBUTE_DIRECTORY != 0
	return Info{
		Stamp:   hash(size, basic.written, basic.changed, uint64(file.FileIndexHigh)<<32|uint64(file.FileIndexLow), uint64(basic.attributes)),
		Size:    size,
		Changed: (max(basic.changed, basic.written) - unixEpoch) * 100, // FAT keeps no change time
		Regular: !isFolder,
		Folder:  isFolder,
	}, nil
}

// Open opens a regular file for reading. For anything else, or nothing, the reader is nil and Info says what is there.
func Open(path string) (io.ReadCloser, Info, error) {
	info, err := Of(path)
	if !info.Regular {
		return nil, info, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, Info{}, err
	}
	return file, info, nil
}

type folder string

func openFolder(path string) folder { return folder(path) }

// stamp takes a name that ends in a zero byte.
func (f folder) stamp(name []byte) Stamp {
	info, _ := Of(filepath.Join(string(f), string(name[:len(name)-1])))
	return info.Stamp
}

func (folder) close() {}
