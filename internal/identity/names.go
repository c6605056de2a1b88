package identity

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/internal/metric"
)

// A Rule says which IDs name one model, beside those that differ only in letter case.
type Rule struct {
	// Patterns each stand for one model. In them, * is any text and ? any one character.
	Patterns []string
	// IgnoreFolders makes one model of paths that end in the same file name.
	IgnoreFolders bool
}

// A Namer gives all the IDs of one model the spelling that it met first.
type Namer struct {
	rule     Rule
	patterns []*regexp.Regexp
	byKey    map[string]string
	byID     map[string]string
	// Aliases are the IDs that a pattern or a folder set aside, in the order met.
	Aliases []Alias
}

// An Alias is an ID that counts as another.
type Alias struct {
	ID, CountsAs string
	// Pattern is empty for a path in another folder, and where fingerprints show the SameWeights.
	Pattern     string
	SameWeights bool
}

// Namer returns a Namer that has met no ID yet.
func (r Rule) Namer() *Namer {
	namer := &Namer{rule: r, byKey: map[string]string{}, byID: map[string]string{"": ""}}
	wildcards := strings.NewReplacer(`\*`, ".*", `\?`, ".")
	for _, pattern := range r.Patterns {
		quoted := regexp.QuoteMeta(strings.ToValidUTF8(pattern, "?"))
		namer.patterns = append(namer.patterns, regexp.MustCompile("(?is)^"+wildcards.Replace(quoted)+"$"))
	}
	return namer
}

// Rename returns the samples with each model under one name. The digest goes where
// a pattern applies, since the models that it joins may well have other weights.
func (n *Namer) Rename(samples []metric.Sample) []metric.Sample {
	ids := map[string]bool{}
	for _, sample := range samples {
		ids[sample.Model] = true
	}
	// In sorted order, so that the order of the samples does not choose the spelling.
	for _, id := range slices.Sorted(maps.Keys(ids)) {
		n.meet(id)
		ids[id] = n.patternOf(id) != ""
	}
	renamed := slices.Clone(samples)
	for i, sample := range samples {
		renamed[i].Model = n.byID[sample.Model]
		if ids[sample.Model] {
			renamed[i].Digest = ""
		}
	}
	return renamed
}

// weightsPath leaves out IDs such as "org/model", whose first part is no folder.
var weightsPath = regexp.MustCompile(`(?i)^([/\\.~]|[a-z]:[/\\])|\.(gguf|ggml|bin|safetensors|onnx|pt|llamafile)$`)

// WithoutFolders returns the last part of a path to weights, and any other ID as it is.
func WithoutFolders(id string) string {
	if !weightsPath.MatchString(id) {
		return id
	}
	return path.Base(strings.ReplaceAll(id, `\`, "/"))
}

// key is the same for the spellings of one ID. It leaves the patterns aside.
func (r Rule) key(id string) string {
	if r.IgnoreFolders {
		id = WithoutFolders(id)
	}
	return strings.ToLower(id)
}

func (n *Namer) meet(id string) {
	if _, met := n.byID[id]; met {
		return
	}
	key, pattern := n.rule.key(id), n.patternOf(id)
	if pattern != "" {
		key = "\x00" + pattern
	}
	n.byKey[key] = cmp.Or(n.byKey[key], id)
	n.byID[id] = n.byKey[key]
	if !strings.EqualFold(n.byKey[key], id) {
		n.Aliases = append(n.Aliases, Alias{ID: id, CountsAs: n.byKey[key], Pattern: pattern})
	}
}

func (n *Namer) patternOf(id string) string {
	if i := slices.IndexFunc(n.patterns, func(p *regexp.Regexp) bool { return p.MatchString(id) }); i >= 0 {
		return n.rule.Patterns[i]
	}
	return ""
}
