package view

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/analysis/history"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// commitID keeps a label that is no commit out of a command.
var commitID = regexp.MustCompile(`^[0-9a-fA-F]{7,64}$`)

// bisectCommand finds the commit behind a slowdown that still stands. It is empty unless the code may have caused it.
func (c course) bisectCommand(change history.Change) string {
	good, bad := c.Rounds[change.At-1].Commit, change.Commit
	mayBeCode := change.Standing && !change.Gradual && change.Metric != history.Model && change.Where != gate.OnPath
	if !mayBeCode || good == bad || !commitID.MatchString(good) || !commitID.MatchString(bad) {
		return ""
	}
	check := []string{"tokenlag check", fmt.Sprintf("--against-ref %.12s", good), "--bisect"}
	if c.Suite != "" {
		check = append(check, "--suite", safe.ShellWord(c.Suite))
	}
	if c.Rounds[change.At].UnderLoad {
		check = append(check, "--load")
	}
	return fmt.Sprintf("git bisect start %.12s %.12s && git bisect run %s", bad, good, strings.Join(check, " "))
}
