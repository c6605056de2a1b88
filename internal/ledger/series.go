package ledger

// A seriesKey names the runs of one probe, in one arm and attempt.
type seriesKey struct {
	probe   string
	arm     Arm
	confirm bool
}

func seriesOf(row *Row) seriesKey {
	return seriesKey{row.Probe, row.Arm, row.Attempt >= ConfirmationAttempt}
}
