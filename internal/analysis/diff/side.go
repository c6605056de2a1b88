package diff

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/internal/ingest"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// A Side is the rows of one vantage point or deployment.
type Side struct {
	// Name is the side's tag, or its file where both sides have the same tag.
	Name string
	Rows []ledger.Row
}

// ReadSides reads two ledgers, or two tags of one. With two ledgers and two
// tags, each ledger gives the rows of its own tag.
func ReadSides(paths, tags []string, warn func(string)) (a, b Side, err error) {
	switch {
	case len(paths) == 0 || len(paths) > 2:
		return a, b, errors.New("diff compares two ledgers (diff A B) or two tags of one (diff F --tags a,b)")
	case len(tags) != 0 && len(tags) != 2:
		return a, b, errors.New("--tags takes two tags, such as --tags laptop,ci")
	}
	var sources []source
	for _, path := range paths {
		source, err := readSource(path, warn)
		if err != nil {
			return a, b, err
		}
		sources = append(sources, source)
	}
	if len(tags) == 0 {
		if tags, err = impliedTags(sources); err != nil {
			return a, b, err
		}
	}
	if len(sources) == 1 && tags[0] == tags[1] {
		return a, b, errors.New("--tags names the same tag twice")
	}
	if a, err = sources[0].side(tags[0]); err != nil {
		return a, b, err
	}
	if b, err = sources[len(sources)-1].side(tags[1]); err != nil {
		return a, b, err
	}
	if a.Name == b.Name {
		a.Name, b.Name = paths[0], paths[1]
	}
	return a, b, nil
}

// A source is those of one ledger's rows that can be compared.
type source struct {
	path string
	rows []ledger.Row
}

func readSource(path string, warn func(string)) (source, error) {
	all, err := ingest.Read([]string{path}, warn)
	// The tags of the other rows decide what a side is, unless there are only load tests.
	tags := map[string]bool{}
	for i := range all {
		if all[i].Load == nil && all[i].Arm == "" {
			tags[all[i].Tag] = true
		}
	}
	s := source{path, slices.DeleteFunc(all, func(row ledger.Row) bool { return row.Arm != "" || len(tags) > 0 && !tags[row.Tag] })}
	switch skipped := len(all) - len(s.rows); {
	case err != nil:
		return s, err
	case len(s.rows) == 0 && skipped > 0:
		return s, fmt.Errorf("%s holds only paired rounds, whose arms `tokenlag check --ledger` compares", path)
	case len(s.rows) == 0:
		return s, fmt.Errorf("%s holds no rows", path)
	case skipped > 0:
		warn(fmt.Sprintf("%s: left out %d rows of paired rounds, or of load tests under another tag", path, skipped))
	}
	return s, nil
}

func impliedTags(sources []source) ([]string, error) {
	var tags []string
	for _, source := range sources {
		switch {
		case len(source.tags()) > 1:
			return nil, fmt.Errorf("%s holds the tags %s: choose two with --tags a,b", source.path, safe.CodeList(source.tags()))
		case len(sources) == 1:
			return nil, fmt.Errorf("%s holds only the tag %s: name a second ledger to compare it with", source.path, safe.CodeList(source.tags()))
		}
		tags = append(tags, source.tags()...)
	}
	return tags, nil
}

func (s source) tags() []string {
	tags := map[string]bool{}
	for i := range s.rows {
		tags[s.rows[i].Tag] = true
	}
	return slices.Sorted(maps.Keys(tags))
}

func (s source) side(tag string) (Side, error) {
	side, tags := Side{strings.TrimSpace(tag), s.rows}, s.tags()
	if !slices.Contains(tags, side.Name) {
		return Side{}, fmt.Errorf("%s has no rows tagged %s: it holds %s", s.path, safe.Code(side.Name), safe.CodeList(tags))
	}
	if len(tags) > 1 {
		side.Rows = slices.DeleteFunc(slices.Clone(s.rows), func(row ledger.Row) bool { return row.Tag != side.Name })
	}
	return side, nil
}
