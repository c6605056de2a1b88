package finding

// Died is an app that tokenlag started, and that ended while it was being measured.
type Died struct{ Base bool }

func (f Died) String() string {
	if f.Base {
		return "The base died under the probes, so there is nothing to compare the head with."
	}
	return "The app died under the probes."
}
