package ledger

import "iter"

// An index spares the work on one probe a walk through the rows of all the others.
type index struct {
	byProbe map[string][]int
	// fingerprinted are the rows that carry fingerprints.
	fingerprinted []int
	paired        bool
}

func indexOf(rows []Row) *index {
	made := &index{byProbe: map[string][]int{}}
	for i := range rows {
		row := &rows[i]
		key := row.ProbeKey()
		made.byProbe[key], made.paired = append(made.byProbe[key], i), made.paired || row.Arm == ArmBase
		if len(row.Fingerprints) > 0 {
			made.fingerprinted = append(made.fingerprinted, i)
		}
	}
	return made
}

// indexed also serves a round that was not made by Rounds.
func (r Round) indexed() *index {
	if r.index == nil {
		return indexOf(r.Rows)
	}
	return r.index
}

// RowsOf yields the rows that have a ProbeKey.
func (r Round) RowsOf(probe string) iter.Seq[*Row] {
	return func(yield func(*Row) bool) {
		for _, i := range r.indexed().byProbe[probe] {
			if !yield(&r.Rows[i]) {
				return
			}
		}
	}
}

// FirstOf returns a probe's first warm row, or else its first. It is nil for a probe that the round lacks.
func (r Round) FirstOf(probe string) (first *Row) {
	for row := range r.RowsOf(probe) {
		if !row.Cold {
			return row
		}
		if first == nil {
			first = row
		}
	}
	return first
}
