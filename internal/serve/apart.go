package serve

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// This file keeps the sides apart. Sides that share code or a server are equally fast, so any slowdown would pass.

// repoint leads the paths in a variable or a command, such as PYTHONPATH, from the head's files to the checkout's.
// A path that the checkout lacks stays, since it names something ignored, such as a model. A nil checkout changes nothing.
func (c *checkout) repoint(text string) string {
	if c == nil || !strings.Contains(text, c.headRoot) {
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

// fixedTag matches the tag of an image that is the same for each side: one with no placeholder and no variable.
var fixedTag = regexp.MustCompile(`\b(?:docker|podman) [^&;|\n]*\bbuild [^&;|\n]*?(?:-t|--tag)[ =]+["']?([\w./:-]+)["']?(?:[\s;&]|$)`)

// checkBuilds refuses two builds of which one would overwrite the other before that side has started.
func checkBuilds(base, head *side, inOneFolder, takeTurns bool) error {
	if inOneFolder && base.Build != head.Build {
		return errors.New("the two suites have different builds in one folder, so one would overwrite the other: " +
			"put the earlier suite in a copy of the project, or commit it and use --against-ref")
	}
	theirs, ours := fixedTag.FindStringSubmatch(base.Build), fixedTag.FindStringSubmatch(head.Build)
	if !inOneFolder && takeTurns && theirs != nil && ours != nil && theirs[1] == ours[1] {
		return fmt.Errorf("both sides build the image %s, so in their turns they would run the same code: "+
			"in build and start of [serve], give it a tag with {{port}}, as in app:{{port}}", safe.Code(ours[1]))
	}
	return nil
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
