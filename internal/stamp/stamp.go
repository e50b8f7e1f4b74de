// Package stamp tells, without reading a file, that it has not changed. Equal stamps that are not Unknown mean equal
// content; different stamps mean nothing.
package stamp

import (
	"math/bits"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// A Stamp is a hash of a file's size, modification time, change time, inode and mode.
type Stamp uint64

const (
	// Unknown matches no file.
	Unknown Stamp = 0
	// Absent is the stamp of a path at which there is nothing.
	Absent Stamp = 1
)

// Info is what one look at a path showed. Symbolic links are followed.
type Info struct {
	Stamp      Stamp
	Size       int64
	Changed    int64 // nanoseconds, by the file system's clock
	Regular    bool
	Folder     bool
	Executable bool
}

func hash(size, modified, changed int64, inode, mode uint64) Stamp {
	h := uint64(0x9e3779b97f4a7c15)
	for _, field := range [...]uint64{uint64(size), uint64(modified), uint64(changed), inode, mode} {
		// Each round is a bijection of h, so a change in one field always shows.
		h = bits.RotateLeft64((h^field)*0xff51afd7ed558ccd, 31) * 0xc4ceb9fe1a85ec53
	}
	if h <= uint64(Absent) {
		h += 2
	}
	return Stamp(h)
}

// A Clock judges which stamps can be trusted. A file that changed in the file system's current tick can change again
// and keep its stamp.
type Clock struct{ now func() int64 }

// NewClock returns a clock that reads the time once, when first asked, by touching a file in folder.
func NewClock(folder string) Clock {
	return Clock{sync.OnceValue(func() int64 {
		probe := filepath.Join(folder, "clock")
		file, err := os.OpenFile(probe, os.O_WRONLY|os.O_CREATE, 0o666)
		if err != nil {
			return 0
		}
		_, err = file.Write([]byte{0})
		if file.Close() != nil || err != nil {
			return 0
		}
		info, _ := Of(probe)
		return info.Changed
	})}
}

// Start reads the time now. Call it before reading the content that a stamp is to vouch for.
func (c Clock) Start() { c.now() }

// Trusted returns the stamp of info, or Unknown if it is too recent to prove anything.
func (c Clock) Trusted(info Info) Stamp {
	changed := info.Changed
	if changed%int64(10*time.Millisecond) == 0 { // a file system with coarse times, two seconds at worst
		changed += int64(2 * time.Second)
	}
	if info.Stamp != Absent && changed >= c.now() {
		return Unknown
	}
	return info.Stamp
}
