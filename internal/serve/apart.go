package serve

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// This file keeps the sides apart. Sides that share code or a server are equally fast, so any slowdown would pass.

// repoint leads the paths in a variable or a command, such as PYTHONPATH, from the head's files to the checkout's.
// A path that the checkout lacks stays, since it names something ignored, such as a model. A nil checkout changes nothing.
func (c *checkout) repoint(text string) string {
	if c == nil {
		return text
	}
	const separators = `\s"'=:;,`
	path := regexp.MustCompile(`(^|[` + separators + `])` + regexp.QuoteMeta(c.headRoot) + `([^` + separators + `]*)`)
	return path.ReplaceAllStringFunc(text, func(match string) string {
		before, rest, _ := strings.Cut(match, c.headRoot)
		if rest != "" && !os.IsPathSeparator(rest[0]) || !filepath.IsLocal("."+rest) {
			return match
		}
		if _, err := os.Stat(c.root + rest); err != nil {
			return match
		}
		return before + c.root + rest
	})
}

// Clash returns an error if one of two running sides has found a port taken. Its app may then be using the other's server.
func (s *Sides) Clash() error {
	var running, refused []*side
	for _, one := range s.sides {
		if one.running == nil {
			continue
		}
		running = append(running, one)
		if one.running.output.portTaken.Load() {
			refused = append(refused, one)
		}
	}
	if len(running) < 2 || len(refused) != 1 {
		return nil
	}
	return fmt.Errorf("%s says that an address is already in use, so the two sides may share a server on a fixed port: "+
		"set one_at_a_time = true in [serve], or give that server a free port", refused[0].name)
}
