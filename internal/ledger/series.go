package ledger

// A Series names the runs of one probe, in one arm and attempt.
type Series struct {
	probe   string
	arm     Arm
	confirm bool
}

// SeriesOf returns the series that a row belongs to.
func SeriesOf(row *Row) Series {
	return Series{row.Probe, row.Arm, row.Attempt >= ConfirmationAttempt}
}
