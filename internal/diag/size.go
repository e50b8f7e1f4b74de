package diag

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Size spells a number of bytes for people, in the decimal units that a budget is written in.
func Size(bytes int64) string {
	if bytes < 1000 {
		return fmt.Sprintf("%d B", bytes)
	}
	size, units := float64(bytes)/1000, "kMGTPE"
	for size >= 999.95 {
		size, units = size/1000, units[1:]
	}
	return fmt.Sprintf("%.1f %cB", size, units[0])
}

// ParseSize reads a size such as "500MB" or "2 GiB".
func ParseSize(text string) (int64, error) {
	upper := strings.ToUpper(strings.TrimSpace(text))
	number := strings.TrimRight(upper, "KMGTIB")
	prefix, binary := strings.CutSuffix(strings.TrimSuffix(upper[len(number):], "B"), "I")
	power := slices.Index([]string{"", "K", "M", "G", "T"}, prefix)
	base := 1000.0
	if binary {
		base = 1024
	}
	size, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if size *= math.Pow(base, float64(power)); err != nil || power < 0 || !(size >= 0 && size < math.MaxInt64) {
		return 0, fmt.Errorf("%q is not a size; write it like 500MB or 20GB", text)
	}
	return int64(math.Round(size)), nil
}
