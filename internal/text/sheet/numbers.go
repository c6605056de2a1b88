package sheet

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// Numbers reads the numbers of one file, whose decimal mark is a point or a comma throughout.
type Numbers struct {
	Separator rune
	// mark is "" until a number has shown it.
	mark string
}

var (
	spacing = strings.NewReplacer(" ", "", "\u00a0", "", "\u202f", "", "'", "", "’", "")
	// eitherWay is a number such as 1,234, whose mark may also group thousands.
	eitherWay = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)
	// withMark matches a number by its decimal mark. The other mark, or a space, may group thousands.
	withMark = map[string]*regexp.Regexp{
		".": regexp.MustCompile(`^[-+]?(\d*|[1-9]\d{0,2}([, '’\x{a0}\x{202f}]\d{3})+)(\.\d*)?([eE][-+]?\d+)?$`),
		",": regexp.MustCompile(`^[-+]?(\d*|[1-9]\d{0,2}([. '’\x{a0}\x{202f}]\d{3})+)(,\d*)?([eE][-+]?\d+)?$`),
	}
	otherMark = map[string]string{".": ",", ",": "."}
)

// Learn takes the decimal mark from the first cell that can be read in only one way.
func (n *Numbers) Learn(cell string) {
	if n.Known() || !strings.ContainsAny(cell, ".,") {
		return
	}
	cell, _ = cutPercent(cell)
	switch point, comma := withMark["."].MatchString(cell), withMark[","].MatchString(cell); {
	case point && !comma:
		n.mark = "."
	case comma && !point:
		n.mark = ","
	}
}

// Known reports whether a number has shown the decimal mark.
func (n *Numbers) Known() bool { return n.mark != "" }

func cutPercent(cell string) (string, bool) {
	number, found := strings.CutSuffix(cell, "%")
	return strings.TrimSpace(number), found
}

// Plain returns a number as programs write it. A cell that is no number comes back as it is.
// The error quotes the cell only where it is all digits and marks.
func (n *Numbers) Plain(cell string) (string, error) {
	if strings.Trim(cell, "0123456789") == "" || n.mark == "." && strings.Trim(cell, "0123456789.") == "" && strings.Count(cell, ".") == 1 {
		return cell, nil
	}
	n.Learn(cell)
	number, percent := cutPercent(cell)
	mark := n.mark
	if mark == "" {
		// Where commas part the cells, a bare point is a decimal point.
		mark = "."
		if eitherWay.MatchString(number) && (n.Separator != ',' || strings.Contains(number, ",")) {
			return "", fmt.Errorf("is %s, which may have decimals or thousands, and no other number tells which: %w", number, errMend)
		}
	}
	if !withMark[mark].MatchString(number) {
		if withMark[otherMark[mark]].MatchString(number) {
			return "", fmt.Errorf("is %s, but other numbers have %q before their decimals: %w", number, mark, errMend)
		}
		return cell, nil
	}
	number = strings.Replace(spacing.Replace(strings.ReplaceAll(number, otherMark[mark], "")), mark, ".", 1)
	if percent {
		number += "e-2"
	}
	return number, nil
}

var errMend = errors.New("save the file with commas between cells, decimal points and no thousands separators")
