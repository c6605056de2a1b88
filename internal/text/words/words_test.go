package words

import (
	"math"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestFigures(t *testing.T) {
	got := []string{
		Millis(0), Millis(0.256), Millis(3.54), Millis(99.96), Millis(1200.4), Millis(12_345), Millis(math.NaN()),
		Percent(0), Percent(0.012), Percent(0.395), Percent(0.998), Change(2), Change(0.9), Change(0.999),
		Count(-123_456), Plural(1, "round"), Plural(1000, "round"),
		Duration(45 * time.Minute), Duration(time.Hour), Duration(90 * time.Second),
	}
	want := []string{
		"0 ms", "0.26 ms", "3.5 ms", "100 ms", "1,200 ms", "12.3 s", "–",
		"0%", "1.2%", "40%", "99.8%", "+100%", "-10%", "0%",
		"-123,456", "1 round", "1,000 rounds",
		"45m", "1h", "1m30s",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
