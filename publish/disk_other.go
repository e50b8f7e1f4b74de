//go:build !linux

package publish

func openDisk(dir string) (disk, error) { return portableDisk(dir + "/"), nil }
