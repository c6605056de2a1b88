package summary

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/tokenlag/tokenlag/internal/ledger"
)

// unknown is the value of a row that does not tell.
const unknown = "unknown"

// builtInDimensions lists for an error message what newDimension knows.
const builtInDimensions = "model, round, cache, band, request"

// A dimension is something to slice by.
type dimension struct {
	name string
	// value is empty for a row that does not tell.
	value func(*ledger.Row) string
	// isLabel says that the name is none of ours, and so may be misspelt.
	isLabel bool
	// seen says that some row had a value.
	seen bool
}

func newDimension(name string, bands Bands) dimension {
	d := dimension{name: name}
	switch strings.ReplaceAll(name, "_", "-") {
	case "model":
		d.value = servedModel
	case "round":
		d.value = func(row *ledger.Row) string { return row.Round }
	case "cache":
		d.value = cacheOutcome
	case "band", "prompt-band", "prompt-tokens":
		d.value = bandOf(bands)
	case "request":
		d.value = requestName
	default:
		key := strings.TrimPrefix(name, "label:")
		d.isLabel = true
		d.value = func(row *ledger.Row) string { return cmp.Or(row.Labels[key], row.Versions[key], row.Signals[key]) }
	}
	return d
}

func servedModel(row *ledger.Row) string { return cmp.Or(row.ServedModel, row.Model) }

// cacheOutcome prefers the rows' own word for it. A chat template alone is
// often cached, so a few tokens are not yet a hit.
func cacheOutcome(row *ledger.Row) string {
	switch cached := row.CachedTokens; {
	case row.Labels["cache"] != "" || !cached.Known:
		return row.Labels["cache"]
	case cached.Value == 0:
		return "miss"
	case 2*cached.Value < row.InputTokens.Value:
		return "partial"
	default:
		return "hit"
	}
}

func bandOf(bands Bands) func(*ledger.Row) string {
	labels := make([]string, len(bands)+1)
	for i := range labels {
		labels[i] = bands.Label(i)
	}
	return func(row *ledger.Row) string {
		if !row.InputTokens.Known {
			return ""
		}
		return labels[bands.Index(row.InputTokens.Value)]
	}
}

func requestName(row *ledger.Row) string {
	if row.RequestSHA != "" || row.MaxTokens == 0 {
		return cmp.Or(row.RequestSHA, row.PromptSHA)
	}
	return row.PromptSHA + "/" + strconv.Itoa(row.MaxTokens)
}

// compareValues orders values by the number they start with, then as text, unknown last.
func compareValues(a, b string) int {
	if (a == unknown) != (b == unknown) {
		if a == unknown {
			return 1
		}
		return -1
	}
	return cmp.Or(cmp.Compare(leadingDigits(a), leadingDigits(b)), cmp.Compare(a, b))
}

func leadingDigits(text string) int { return len(text) - len(strings.TrimLeft(text, "0123456789")) }
