package finding

import (
	"fmt"

	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// StageGrew is the stage that took the time. Its Owner and the Action to take are the suite's, if it names them.
type StageGrew struct {
	Stage
	Owner, Action string
}

func (f StageGrew) String() string {
	owned := ""
	if f.Owner != "" {
		owned = ", owned by " + safe.Code(f.Owner)
	}
	return fmt.Sprintf("The time is lost in the stage %s%s: it went %s.", safe.Code(f.Name), owned, f.millis())
}
