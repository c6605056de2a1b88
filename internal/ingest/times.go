package ingest

import (
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

const mendTime = "write it as yyyy-mm-dd hh:mm:ss, in UTC, or give it another name if it is no date"

var (
	// timeStandIn is a heading that serves in a table without a column named time.
	timeStandIn  = regexp.MustCompile(`(?i)^(time ?stamp|date[ _]?time|date|time)[ _]*(\(?utc\)?)?$`)
	localDate    = regexp.MustCompile(`^\d{1,2}[-./]\d{1,2}[-./]\d{2,4}`)
	dateAndClock = regexp.MustCompile(`^\d{1,4}[-./]\d{1,2}[-./]\d{1,4},?[ T]\d{1,2}:\d\d`)
	// rounded is how a spreadsheet saves a long number, of which it keeps too few digits to tell two rounds apart.
	rounded = regexp.MustCompile(`^\d[.,]?\d{0,8}[eE]\+?\d+$`)
)

// plainTime returns a table's time in the ledger's form. To drop one would make another round the latest.
func plainTime(cell string) (string, error) {
	parsed, ok := ledger.ParseTime(cell)
	if !ok {
		parsed, ok = ledger.ParseTime(strings.Replace(cell, ",", ".", 1))
	}
	switch {
	case rounded.MatchString(cell):
		return "", errors.New("is a number that has lost its last digits: " + mendTime)
	case ok:
		return parsed.Format(time.RFC3339Nano), nil
	case localDate.MatchString(cell):
		return "", errors.New("is a date in a local form, where day and month can be mistaken: " + mendTime)
	}
	return "", errors.New("is not a date with a time of day, in a form that can be read: " + mendTime)
}

// standInTime also takes a day alone. What it cannot read, it leaves to the rule for a script's unread time.
func standInTime(cell string) string {
	for _, text := range []string{cell, cell + " 00:00"} {
		if plain, err := plainTime(text); err == nil {
			return plain
		}
	}
	return "unread"
}

// showsDateAndTime reports whether a cell is plainly a moment, though perhaps in a form that cannot be read.
func showsDateAndTime(cell string) bool {
	_, ok := textfile.ParseTime(cell)
	return ok || dateAndClock.MatchString(cell)
}
