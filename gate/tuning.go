package gate

import "time"

// These are the verdict's tuned numbers. The share of alpha and the floor of each metric are in the table of metrics.
// docs/verdict.md gives the error rates that they lead to, and the tests that measure those.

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
	// markedly is the factor by which the shape of an answer must change to count as changed. Answers vary by less on their own.
	markedly = 1.25
)

// The model of a baseline's rounds.
const (
	// assumedRounds is how many rounds' worth of evidence the assumed drift counts for: as many as a full baseline holds.
	assumedRounds = 20
	// driftPerError is the least drift, in sampling errors of a round's median. A queue that scatters requests also moves whole rounds.
	driftPerError = 2
	// reach is how many standard deviations from the others a round may lie and still count. Chance does not go as far, even among few.
	reach = 7
	// ordinarySteps is how many of the usual steps between rounds a round may lie above the first ones, and still be recorded.
	ordinarySteps = 3
	// leastNoise keeps constant samples from dividing by zero.
	leastNoise = 1e-3
)

// Shares of the requests.
const (
	// shareDrift is the assumed spread of a share between rounds, on the arcsine scale: a share of 5% moves by about 3 points.
	shareDrift = 0.06
	// leastEvents keeps a few requests from failing a round.
	leastEvents = 4
)

// The lines beyond which a request is far slower than usual.
const (
	// nearLine is the multiple of the usual time from which a request is slow. A healthy endpoint has spells of those.
	nearLine = 2
	// farLine is the multiple that a healthy endpoint seldom reaches. Single pauses and first texts scatter more, and have only this line.
	farLine = 3
	// spellFloors is how many times the metric's floor a rise must be, if it lies between the two lines, to be more than a spell.
	spellFloors = 2
	// usualRequests is the share of the reference's requests that a line must clear, so that a long tail is not slow in itself.
	usualRequests = 0.9
	// rareDrift is how seldom a round drifts so far up that its usual requests cross a line.
	rareDrift = 0.001
	// felt is the delay, in milliseconds, that a reader feels once the answer has begun.
	felt = 200
	// gapFelt is the same for a delay in every gap.
	gapFelt = 2
)

// The control: a request that reaches no model, and so times the path alone. The history of a probe allows for it by the same numbers.
const (
	// LeastOwnShare is the least part of the wait, and of its drift, that is left to the server, however long the path.
	LeastOwnShare = 0.3
	// Sharper is the share of TTFT's noise that may remain for the control to be worth a second test.
	Sharper = 1 / markedly
	// OtherRoute is the share of its time below which a control no longer takes the same route.
	OtherRoute = 0.6
	// goodPart is how much of a loss one side must show to be named for it. It is under half, since both figures are noisy.
	goodPart = 0.4
)

// The path tax, and the end of the answer.
const (
	// steadierTax is the share of TTFT's noise below which the path tax is worth a test of its own.
	steadierTax = 0.6
	// waitsPart is how much of a rise in the path tax must be the wait's, where the answer also took less time.
	waitsPart = 0.75
	// laterEnd is the part of the tolerance by which an answer must really end later, whatever its length.
	laterEnd = 0.5
)

// Batches and buffers.
const (
	// batch is how many tokens or chunks must come at once for the first to have waited for another.
	batch = 2
	// bunching is the factor by which the chunks of a burst must multiply to count as a change. Timing alone can double them.
	bunching = 3
	// largestBatch is how many times the mean the largest of an answer's batches may hold.
	largestBatch = 2
	// collapse is the factor by which streaming must shrink to count as a burst. No faster model gains as much.
	collapse = 5
	// burstWait is how much of the stream's time must turn up in the wait, since a faster answer adds none to it.
	burstWait = 0.5
	// burstTokens is the share of its tokens that a buffered answer keeps. With fewer it is a short one.
	burstTokens = 0.5
	// bufferedPart is how much of a later start must have left the stream, behind a buffer that is smaller than the answer.
	bufferedPart = 0.25
	// bufferedPauses is how many of the pauses between batches such a buffer delays the start at most: one, and a margin.
	bufferedPauses = 2
)

// Naming the cause.
const (
	// most is the share of the answers from which a slowdown is no longer a matter of some.
	most = 0.5
	// fastest is the share of the answers that must keep their pace for a slowdown to be that of the others.
	fastest = 0.25
	// lingeringPart is how much of a later end must come after the last token for the open stream to be named.
	lingeringPart = 0.5
	// stallOverGap is the factor by which the longest pause must outgrow the mean gap, which it raises too.
	stallOverGap = 2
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

// What may join a baseline unseen, and what is worth a note.
const (
	// implausible is the share of its time below which an endpoint that nobody changed does not fall overnight.
	implausible = 0.6
	// shrunk is the share of its chunks, and of its streaming, below which an answer without token counts was cut short.
	shrunk = 0.5
	// oldBaseline is the age from which a hosted model has likely changed since the baseline's latest round.
	oldBaseline = 60 * 24 * time.Hour
)

// Objectives.
const (
	// objectivesPart is how much of alpha goes to the limits, the budget and a load's targets, where there are any.
	objectivesPart = 0.25
	// confirmingLevel is all that an objective's second attempt has to reach, since the first has paid for the alarm.
	confirmingLevel = 0.1
	// windowSlack allows for a load's window that a late last request made longer, and for a count that was rounded.
	windowSlack = 1.01
)

// mostFailedUnmatched is the share of failures up to which a probe that nothing is compared with still plainly works.
const mostFailedUnmatched = 0.1

// Short and long prompts.
const (
	// promptsFarApart is the ratio of lengths at which two prompts take clearly different times to read.
	promptsFarApart = 4
	// lossesAlike is the ratio within which two prompts have lost the same time. From twice that, the loss follows the length.
	lossesAlike = 1.5
)
