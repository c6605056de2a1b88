// Package exit holds the exit codes, which workflows rely on.
package exit

// A Code is the status with which tokenlag ends.
type Code int

// The exit codes.
const (
	// OK is a pass, a reroute that only warns, or a skipped check.
	OK Code = 0
	// Failed is a regression, a missed budget or a fired alert.
	Failed Code = 1
	// Inconclusive is an error, or a check that could not measure or compare.
	Inconclusive Code = 2
	// Rerouted is a reroute under on_reroute = "fail".
	Rerouted Code = 3
	// Untestable takes the place of Inconclusive under --bisect. It has `git bisect run` skip the commit.
	Untestable Code = 125
)
