package ledger

import "strings"

// Edits returns, by ProbeKey, how each probe's request differs from an earlier suite's. It is empty for any other round.
func (r Round) Edits() map[string][]string {
	edits := map[string][]string{}
	for i := range r.Rows {
		if row := &r.Rows[i]; row.Edit != "" && edits[row.ProbeKey()] == nil {
			edits[row.ProbeKey()] = strings.Split(row.Edit, ",")
		}
	}
	return edits
}

// Pairs reports whether a probe is to be compared with its base arm, and whether that sent an earlier request.
// Two URLs pair every probe, and an edit only its own.
func (r Round) Pairs(probe string) (paired, edited bool) {
	for row := range r.RowsOf(probe) {
		if row.Arm == ArmBase {
			return true, row.Edit != ""
		}
	}
	return r.Paired() && len(r.Edits()) == 0, false
}
