package suite

import (
	"fmt"
	"strconv"
	"strings"
)

// A keyID numbers a key, or an item of an array, within the file. The file itself is 0.
type keyID int

type child struct {
	parent keyID
	// name is a key, or itemName of an index.
	name string
}

func itemName(index int) string { return "\x00" + strconv.Itoa(index) }

// keyLines holds the line of every key. The TOML library keeps its positions to
// itself, and only one for all the tables of an array.
type keyLines struct {
	ids   map[child]keyID
	lines []int
}

// find returns a child's ID, or its parent's if it is not in the file.
func (k *keyLines) find(parent keyID, name string) keyID {
	if id, known := k.ids[child{parent, name}]; known {
		return id
	}
	return parent
}

// A locator skims TOML for its keys. It does not judge the syntax, and ends on any input.
type locator struct {
	keyLines
	rest string
	line int
	// tables counts the tables so far of each array of tables.
	tables map[keyID]int
	// pathSizes holds the length of each key's dotted path.
	pathSizes []int
	excess    error
}

// locateKeys runs before the parser and holds the file to its limits, for the parser recurses
// without bound and stores every key's whole path (BenchmarkADeepKey). Another library could not
// stand in: it would stop at a syntax error, and leave that key unchecked. An error starts with its line.
func locateKeys(text string) (*keyLines, error) {
	l := &locator{
		keyLines: keyLines{ids: map[child]keyID{}, lines: []int{1}},
		rest:     text, line: 1, tables: map[keyID]int{}, pathSizes: []int{0},
	}
	var table keyID
	var depth int
	for l.skipBlank(); l.rest != ""; l.skipBlank() {
		switch {
		case l.take("[["):
			table, depth = l.key(0, 0)
			l.tables[table]++
			table = l.note(table, itemName(l.tables[table]-1))
		case l.take("["):
			table, depth = l.key(0, 0)
		default:
			l.pair(table, depth)
		}
		l.skipUntil("\n")
	}
	return &l.keyLines, l.excess
}

func (l *locator) note(parent keyID, name string) keyID {
	id, known := l.ids[child{parent, name}]
	if !known {
		id = keyID(len(l.lines))
		l.ids[child{parent, name}], l.lines = id, append(l.lines, l.line)
		l.pathSizes = append(l.pathSizes, l.pathSizes[parent]+len(name))
		l.within(int(id), maxKeys, "more than the limit of %d keys: split the suite")
		l.within(l.pathSizes[id], maxKeySize, "a key is longer than the limit of %d bytes; a prompt goes in quotes, after prompt =")
	}
	return id
}

// key reads a dotted key. On the way, an array of tables stands for its latest table.
func (l *locator) key(id keyID, depth int) (keyID, int) {
	for {
		l.skipSpace()
		name := l.quoted()
		if name == "" {
			name = l.skipUntil(" \t\n.=[]{},#")
		} else if unquoted, err := strconv.Unquote(name); err == nil {
			name = unquoted
		} else {
			name = strings.Trim(name, `'"`)
		}
		id, depth = l.note(id, name), depth+1
		l.skipSpace()
		if !l.fits(depth) || !l.take(".") {
			return id, depth
		}
		if n := l.tables[id]; n > 0 {
			id = l.note(id, itemName(n-1))
		}
	}
}

func (l *locator) pair(table keyID, depth int) {
	id, depth := l.key(table, depth)
	if l.take("=") {
		l.skipSpace()
		l.value(id, depth)
	}
}

func (l *locator) value(id keyID, depth int) {
	switch {
	case !l.fits(depth):
	case l.take("["):
		l.items("]", func(index int) {
			item := id
			if l.rest[0] == '{' || l.rest[0] == '[' {
				item = l.note(id, itemName(index))
			}
			l.value(item, depth+1)
		})
	case l.take("{"):
		l.items("}", func(int) { l.pair(id, depth) })
	case l.quoted() == "":
		l.skipUntil("\n,]}#")
	}
}

func (l *locator) items(closer string, read func(index int)) {
	index := 0
	for l.skipBlank(); l.rest != "" && !l.take(closer); l.skipBlank() {
		if l.take(",") {
			index++
			continue
		}
		before := len(l.rest)
		read(index)
		if len(l.rest) == before {
			l.advance(1)
		}
	}
}

func (l *locator) fits(depth int) bool {
	return l.within(depth, maxNesting, "nested deeper than the limit of %d levels: flatten it")
}

// within ends the skim at the first figure that is past its limit.
func (l *locator) within(figure, limit int, complaint string) bool {
	if figure > limit && l.excess == nil {
		l.excess, l.rest = fmt.Errorf("%d: %s", l.line, fmt.Sprintf(complaint, limit)), ""
	}
	return l.excess == nil
}

// quoted skips a string of any of TOML's four kinds, if one is next, and returns it with its quotes.
func (l *locator) quoted() string {
	for _, quote := range []string{`"""`, `'''`, `"`, `'`} {
		if !strings.HasPrefix(l.rest, quote) {
			continue
		}
		end := len(quote)
		for ; end < len(l.rest) && !strings.HasPrefix(l.rest[end:], quote); end++ {
			if l.rest[end] == '\\' && quote[0] == '"' {
				end++
			}
		}
		// Text of several lines may end in quotes of its own.
		for len(quote) > 1 && end < len(l.rest) && strings.HasPrefix(l.rest[end+1:], quote) {
			end++
		}
		return l.advance(min(end+len(quote), len(l.rest)))
	}
	return ""
}

func (l *locator) skipBlank() {
	for {
		l.advance(len(l.rest) - len(strings.TrimLeft(l.rest, " \t\n")))
		if !l.take("#") {
			return
		}
		l.skipUntil("\n")
	}
}

func (l *locator) skipSpace() { l.rest = strings.TrimLeft(l.rest, " \t") }

func (l *locator) skipUntil(stops string) string {
	if end := strings.IndexAny(l.rest, stops); end >= 0 {
		return l.advance(end)
	}
	return l.advance(len(l.rest))
}

func (l *locator) take(prefix string) (found bool) {
	l.rest, found = strings.CutPrefix(l.rest, prefix)
	return found
}

func (l *locator) advance(n int) string {
	skipped := l.rest[:n]
	l.rest, l.line = l.rest[n:], l.line+strings.Count(skipped, "\n")
	return skipped
}
