package gate

import "time"

// These are the verdict's tuned numbers. The share of alpha and the floor of each metric are in the table of metrics.
// docs/evidence.md gives the error rates that they lead to, and the tests that measure those.

// Enough to judge.
const (
	// MinRuns is the least number of good warm runs that the gate will judge. A rank test of fewer cannot reach its level.
	MinRuns = 10
	// FirstRounds is how many of a baseline's oldest rounds are kept for good, so that a slow creep is measured from them.
	FirstRounds = 5
	// leastValues is how many samples of a round must have a figure for it to be measured. Fewer give no usable median.
	leastValues = MinRuns / 2
	// noticeable is the time, in milliseconds, below which a stream or a delay counts as none.
	noticeable = 20
	// markedly is the factor by which a figure must change to count as changed. Answers vary by less on their own.
	markedly = 1.25
	// lenientLevel is the p-value that is enough where no new alarm is raised: to confirm a missed objective, or to leave a round unrecorded.
	lenientLevel = 0.1
)

// The model of a baseline's rounds.
const (
	// assumedRounds is how many rounds' worth of evidence the assumed drift counts for: as many as a full baseline holds.
	assumedRounds = 20
	// driftPerError is the least drift, in sampling errors of a round's median. A queue that scatters requests also moves whole rounds.
	driftPerError = 2
	// reach is how many standard deviations from the others a round may lie and still count. Chance does not go as far, even among few.
	reach = 7
	// leastNoise keeps constant samples from dividing by zero.
	leastNoise = 1e-3
)

// The ceiling on allowances, and shares of the requests.
const (
	// doubled is the factor from which nothing explains a change. It also makes a request far slower than usual.
	doubled = 2
	// noticedWait is the delay, in milliseconds, from which an answer no longer feels as prompt.
	noticedWait = 100
	// noticedSilence is the same for a pause in the stream. A provider's own batches stay below it.
	noticedSilence = 1000
	// clumping is how many times more a share varies than it would if slow and failed requests did not come in spells.
	clumping = 1.4
	// leastEvents keeps a few requests from failing a round.
	leastEvents = 4
)

// LeastOwnShare is the least part of the wait, and of its drift, that is left to the server, however long the path that the control times.
const LeastOwnShare = 0.3

// Naming the cause.
const (
	// severalfold is the factor from which streams, batches or prompts differ in kind. Timing alone can double them.
	severalfold = 3
	// most is the share from which a part stands for the whole, be it of the requests or of the time that was lost.
	most = 0.5
	// goodPart is how much of a loss one side must show to be named for it. It is under half, since both figures are noisy.
	goodPart = 0.4
)

// Stopping early, and side by side.
const (
	// wobbles is how many standard deviations the remaining runs are allowed to move a centre, against a baseline.
	wobbles = 2
	// margin is the part of the tolerance by which a check side by side may be unsure of a change when it stops.
	// With a tolerance of 10%, it passes once 15% is ruled out, and fails once 5% is.
	margin = 0.5
	// MinBlocks is the fewest pairs of blocks that are judged where the sides take turns. Fewer show nothing of how starts differ.
	MinBlocks = 4
	// BlockRuns is how many runs of a probe a block should hold: enough for a median that one stray request does not move.
	BlockRuns = 4
)

// oldBaseline is the age from which a hosted model has likely changed since the baseline's latest round.
const oldBaseline = 60 * 24 * time.Hour

// Objectives.
const (
	// objectivesPart is how much of alpha goes to the limits, the budget and a load's targets, where there are any.
	objectivesPart = 0.25
	// windowSlack allows for a load's window that a late last request made longer, and for a count that was rounded.
	windowSlack = 1.01
)

// mostFailedUnmatched is the share of failures up to which a probe that nothing is compared with still plainly works.
const mostFailedUnmatched = 0.1
