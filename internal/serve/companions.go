package serve

import (
	"github.com/tokenlag/tokenlag/internal/suite"
)

// accompany starts the servers that tokenlag runs for one side, which outlast its starts. The settings are
// the check's, so both sides get the same. Each companion adds to companionEnv, placeholders and closers.
func (s *side) accompany(_ suite.Settings) error {
	return nil
}
