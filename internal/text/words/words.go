// Package words writes figures as every sentence and table shows them.
package words

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tokenlag/tokenlag/internal/stats"
)

// Missing stands in a table for a figure that was not measured.
const Missing = "–"

// Millis writes a duration given in milliseconds to about three digits.
func Millis(ms float64) string {
	switch size := math.Abs(ms); {
	case math.IsNaN(ms):
		return Missing
	case size >= 10_000:
		return fmt.Sprintf("%.1f s", ms/1000)
	case size >= 99.95 || size == 0:
		return Count(int(math.Round(ms))) + " ms"
	case size >= 0.995:
		return fmt.Sprintf("%.1f ms", ms)
	default:
		return fmt.Sprintf("%.2f ms", ms)
	}
}

// Percent writes a share (0 to 1), with a decimal where a whole number would hide it.
func Percent(share float64) string {
	switch percent := share * 100; {
	case math.IsNaN(share):
		return Missing
	case percent > 0 && percent < 9.95, percent > 99 && percent < 100:
		return fmt.Sprintf("%.1f%%", percent)
	default:
		return fmt.Sprintf("%.0f%%", percent)
	}
}

// Change writes a ratio as a signed percentage: 1.25 is "+25%".
func Change(ratio float64) string {
	percent := int(math.Round((ratio - 1) * 100))
	if percent > 0 {
		return "+" + Count(percent) + "%"
	}
	return Count(percent) + "%"
}

// Count writes a whole number with thousands separators.
func Count(n int) string {
	digits := strconv.Itoa(n)
	for at := len(digits) - 3; at > 0 && digits[at-1] != '-'; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// Plural writes a count with its noun: "1 round", "3 rounds".
func Plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Count(n) + " " + noun
}

// PerSecond writes a rate to three digits.
func PerSecond(rate float64) string {
	if rate >= 999.5 {
		return Count(int(rate+0.5)) + "/s"
	}
	return strconv.FormatFloat(stats.Significant(rate, 3), 'f', -1, 64) + "/s"
}

// List joins items as a sentence does: "a, b and c".
func List(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	last := len(items) - 1
	return strings.Join(items[:last], ", ") + " and " + items[last]
}
