package action

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

// maxComparedBytes is the most that GitHub serves of a file.
const maxComparedBytes = 100 << 20

// describeEdits tells how a pull request alters the gate that it has to pass,
// and whether that counted. What cannot be found out costs a line in the log.
func (s *step) describeEdits(ctx context.Context, files fileChoice) []string {
	if s.run.Change == nil || s.run.Change.Queued || s.api == nil {
		return nil
	}
	edits, err := s.findEdits(ctx, files)
	if err != nil {
		fmt.Fprintln(s.log, "The pull request's suite and baseline could not be compared with the base branch's:", err)
	}
	if own, err := inCheckout.files(ctx).ReadEndpoints(s.in.suite); err == nil {
		edits = append(s.describeMoves(ctx, own, files.base), edits...)
	}
	if len(edits) == 0 {
		return nil
	}
	label := safe.Code(s.in.acceptLabel)
	switch {
	case files.baseline.ref != "":
		return append(edits, fmt.Sprintf("The check used the files of %s instead. To accept the pull request's own, "+
			"a maintainer adds the label %s and runs the job again.", files.baseline.name, label))
	case files.suite.ref != "":
		return append(edits, "The check used the pull request's baseline. The suite is always the base branch's "+whereBaseRules(s.run)+".")
	case files.accepted:
		accepted := fmt.Sprintf("A maintainer has accepted that with the label %s, so the check used the pull request's own files.", label)
		return append(edits, accepted)
	default:
		return append(edits, "The check used the pull request's own files, so review that edit too.")
	}
}

func (s *step) findEdits(ctx context.Context, files fileChoice) ([]string, error) {
	base := files.base
	for _, path := range []string{s.in.suite, s.in.baseline} {
		if _, err := base.fetch(ctx, path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	usesOwn := files.suite.ref == ""
	if usesOwn && base.fetched[s.in.suite] == nil && base.fetched[s.in.baseline] == nil {
		return nil, nil // this pull request brings the gate, so there is none to weaken
	}

	var edits []string
	if verb := base.edit(s.in.baseline); verb != "" {
		edits = append(edits, fmt.Sprintf("This pull request %s the baseline, %s.", verb, safe.Code(s.in.baseline)))
	}
	if !usesOwn {
		for _, path := range slices.Sorted(maps.Keys(base.fetched)) {
			if verb := base.edit(path); verb != "" && path != s.in.baseline {
				edits = append(edits, fmt.Sprintf("This pull request %s %s.", verb, safe.Code(path)))
			}
		}
	}
	if base.edit(s.in.suite) == "" {
		return edits, nil
	}
	before, baseErr := base.suite(ctx, s.in.suite)
	after, ownErr := s.ownSource().suite(ctx, s.in.suite)
	if err := errors.Join(baseErr, ownErr); err != nil {
		return edits, err
	}
	return append(edits, loosenings(before, after)...), nil
}

// edit says what the checkout does to a fetched file: adds, changes or removes, or "".
func (from source) edit(path string) string {
	before := from.fetched[path]
	after, err := textfile.Read(path, maxComparedBytes)
	switch absent := errors.Is(err, fs.ErrNotExist); {
	case absent && before == nil:
		return ""
	case absent:
		return "removes"
	case before == nil:
		return "adds"
	}
	if text, err := textfile.Decode(before, maxComparedBytes); err == nil && sameLines(text, after) {
		return ""
	}
	return "changes"
}

// sameLines allows for the line ends of a checkout on Windows.
func sameLines(a, b []byte) bool {
	return bytes.Equal(bytes.ReplaceAll(a, []byte("\r"), nil), bytes.ReplaceAll(b, []byte("\r"), nil))
}
