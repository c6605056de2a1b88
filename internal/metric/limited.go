package metric

import (
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

// The keys of figures that only a limit holds.
const (
	Goodput  Key = "goodput"
	Capacity Key = "capacity"
)

// StagePrefix starts the key of a stage's duration, as in stage.rerank.
const StagePrefix = "stage."

// onlyLimited lists the figures that a limit can name beside those of the Table. They have no part in a probe's alpha.
var onlyLimited = slices.Concat(Counts, []Metric{
	{Key: Goodput, Label: "Goodput", Subject: "goodput", OfLoad: true, MoreIsBetter: true},
	{Key: Capacity, Label: "Capacity", Subject: "the capacity", OfLoad: true, MoreIsBetter: true},
})

// Limited lists what a limit can name beside a stage. It leaves out the metrics that exist only beside a baseline.
func Limited() []Metric {
	compared := slices.DeleteFunc(slices.Clone(Table), func(m Metric) bool {
		return m.Key == NetTTFT || m.Figure == nil && m.Key != Errors
	})
	return append(compared, onlyLimited...)
}

// Stage returns the name of the stage that the key stands for, if it stands for one.
func (k Key) Stage() (name string, isStage bool) {
	name, isStage = strings.CutPrefix(string(k), StagePrefix)
	return name, isStage && name != ""
}

// FoldStage drops what differs between spellings of one name, so that the stage
// "prompt assembly" finds the Server-Timing entry "Prompt_Assembly".
func FoldStage(name string) string { return strings.ReplaceAll(textfile.FoldKey(name), ".", "") }

// OfStage returns the metric of a stage's duration, in any spelling of its name.
func OfStage(name string) Metric {
	figure := func(s Sample) (ms float64, reported bool) {
		for other, otherMs := range s.Stages {
			if FoldStage(other) == FoldStage(name) {
				ms, reported = max(ms, otherMs), true
			}
		}
		return ms, reported && Answered(s)
	}
	return Metric{Key: Key(StagePrefix + name), Label: "Stage " + safe.Code(name), Subject: "the stage " + safe.Code(name), Figure: figure}
}

// Of returns the entry of a key, which must be in the Table or be one that a limit can name.
func Of(key Key) Metric {
	if name, isStage := key.Stage(); isStage {
		return OfStage(name)
	}
	named := func(m Metric) bool { return m.Key == key }
	if at := slices.IndexFunc(Table, named); at >= 0 {
		return Table[at]
	}
	return onlyLimited[slices.IndexFunc(onlyLimited, named)]
}
