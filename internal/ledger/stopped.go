package ledger

// The values of Row.Stopped.
const (
	// StoppedSettled and StoppedFailing end one attempt of one probe, in both arms, and leave it complete.
	StoppedSettled = "settled"
	StoppedFailing = "failing"
	// StoppedDeadline ends the whole attempt, which is judged on what it has and never recorded.
	StoppedDeadline = "deadline"
	// StoppedDied ends the round, and stands on the arm whose app has died.
	StoppedDied = "died"
)

func (r *Row) endsItsProbe() bool { return r.Stopped == StoppedSettled || r.Stopped == StoppedFailing }

func (r *Row) inFirstAttempt() bool { return r.Attempt < ConfirmationAttempt }

func (r *Row) endsFirstAttemptAtDeadline() bool {
	return r.Stopped == StoppedDeadline && r.inFirstAttempt()
}
