package gate

import (
	"fmt"
	"strings"
	"unicode"
)

const (
	// longestName and mostNames keep a server's text from crowding out the verdict.
	longestName = 120
	mostNames   = 3
)

// quoted encloses text from a server or a user in backticks, which it cannot close itself.
func quoted(text string) string {
	runes := []rune(text)
	if len(runes) > longestName {
		runes = append(runes[:longestName], '…')
	}
	for i, r := range runes {
		if r == '`' || !unicode.IsPrint(r) {
			runes[i] = unicode.ReplacementChar
		}
	}
	if strings.TrimSpace(text) == "" {
		return "none"
	}
	return "`" + string(runes) + "`"
}

func quotedList(names []string) string {
	var items []string
	for _, name := range names[:min(len(names), mostNames)] {
		items = append(items, quoted(name))
	}
	if rest := len(names) - len(items); rest > 0 {
		items = append(items, plural(rest, "other"))
	}
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func millis(ms float64) string {
	switch {
	case ms >= 10_000:
		return fmt.Sprintf("%.1f s", ms/1000)
	case ms >= 99.95:
		return fmt.Sprintf("%.0f ms", ms)
	default:
		return fmt.Sprintf("%.1f ms", ms)
	}
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", share*100) }

func fromTo(f finding) string {
	return fmt.Sprintf("from %s to %s", millis(f.baseline), millis(f.current))
}

// failures says how many of the requests failed, and how.
func failures(samples []Sample) string {
	tally, timeouts := errorTally(samples), count(samples, Sample.timedOut)
	counted := fmt.Sprintf("%d of %s", tally.events, plural(tally.requests, "request"))
	switch timeouts {
	case 0:
		return counted + " failed"
	case tally.events:
		return counted + " timed out"
	default:
		return fmt.Sprintf("%s failed (%d timed out)", counted, timeouts)
	}
}

// referenceName is what a sentence calls the other side.
func (c comparison) referenceName() string {
	if c.paired {
		return "the base arm"
	}
	return "the baseline"
}
