package suite

import (
	"regexp"
	"strings"
)

// listedName matches one name of a list with the separator after it: in double quotes as in CSV, or bare.
var listedName = regexp.MustCompile(`(?:\s*"((?:[^"]|"")+)"\s*?|([^,\n]*))(?:[,\n]|$)`)

// SplitNames reads a list of probes' names, separated by commas or line breaks.
func SplitNames(list string) []string {
	var names []string
	for _, match := range listedName.FindAllStringSubmatch(list, -1) {
		if name := strings.TrimSpace(strings.ReplaceAll(match[1], `""`, `"`) + match[2]); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// JoinNames writes a list that SplitNames reads back, whatever the names hold.
func JoinNames(names ...string) string {
	listed := make([]string, len(names))
	for i, name := range names {
		listed[i] = name
		if strings.ContainsAny(name, ",\"\n") {
			listed[i] = `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
		}
	}
	return strings.Join(listed, ",")
}
