package finding

import (
	"fmt"

	"github.com/tokenlag/tokenlag/internal/text/words"
)

// OutOfTime is a round whose deadline came before it had the Needed answers, or while a metric was Suspect.
type OutOfTime struct {
	Requests
	Needed  int
	Suspect string
}

func (f OutOfTime) String() string {
	came := "The deadline came after " + words.Plural(f.Answered, "good warm run")
	switch {
	case f.Needed > 0 && f.Failed > 0:
		return fmt.Sprintf("%s, and a verdict needs %d: %s.", came, f.Needed, f.failures())
	case f.Needed > 0:
		return fmt.Sprintf("%s, and a verdict needs %d.", came, f.Needed)
	case f.Failed > 0:
		return fmt.Sprintf("%s, too few to pass when %s.", came, f.failures())
	default:
		return fmt.Sprintf("%s, too few to pass when %s looks worse.", came, f.Suspect)
	}
}
