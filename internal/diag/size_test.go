package diag

import (
	"math"
	"testing"
)

func TestSize(t *testing.T) {
	for bytes, want := range map[int64]string{0: "0 B", 999: "999 B", 1000: "1.0 kB", 999_950: "1.0 MB", 25e6: "25.0 MB", math.MaxInt64: "9.2 EB"} {
		if got := Size(bytes); got != want {
			t.Errorf("%d is %q, want %q", bytes, got, want)
		}
	}
}

func TestParseSize(t *testing.T) {
	for text, want := range map[string]int64{"0": 0, "12B": 12, "1.5 kb": 1500, "4.35MB": 4_350_000, "2GiB": 2 << 30, "20G": 20e9,
		"": -1, "-1": -1, "NaN": -1, "3MM": -1, "1e30": -1} {
		if got, err := ParseSize(text); (err != nil) != (want < 0) || err == nil && got != want {
			t.Errorf("ParseSize(%q) = %d, %v", text, got, err)
		}
	}
}
