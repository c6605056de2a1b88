package metric

// Agent is what the steps of one answer show. All of it is nil where the stream and the upstream show none.
type Agent struct {
	Steps *float64
	// Paused is the time between the steps, which is no part of a sample's Gap, and PausedBeforeText
	// how much of it came before the first text. Both are nil without a pause.
	Paused, PausedBeforeText *float64
}

// agentColumns are the figures of Agent.
var agentColumns = []Column{
	{Key: "steps", Duration: func(s *Sample) **float64 { return &s.Agent.Steps }},
	{Key: "paused_ms", Duration: func(s *Sample) **float64 { return &s.Agent.Paused }},
	{Key: "paused_before_text_ms", Duration: func(s *Sample) **float64 { return &s.Agent.PausedBeforeText }},
}

// The figures of an Agent. An answer without steps has paused for no time.
var (
	StepCount Figure = func(s Sample) (float64, bool) {
		return orZero(s.Agent.Steps), s.Agent.Steps != nil && Answered(s)
	}
	Paused           Figure = func(s Sample) (float64, bool) { return orZero(s.Agent.Paused), Answered(s) }
	PausedBeforeText Figure = func(s Sample) (float64, bool) { return orZero(s.Agent.PausedBeforeText), Answered(s) }
)

func orZero(value *float64) float64 {
	if value == nil {
		return 0
	}
	return *value
}

// meanAgent is that of a run of several requests.
func meanAgent(requests []Sample) (mean Agent) {
	mean.Steps = meanOf(requests, func(s Sample) *float64 { return s.Agent.Steps })
	if meanOf(requests, func(s Sample) *float64 { return s.Agent.Paused }) != nil {
		mean.Paused = meanOf(requests, func(s Sample) *float64 { return new(orZero(s.Agent.Paused)) })
		mean.PausedBeforeText = meanOf(requests, func(s Sample) *float64 { return new(orZero(s.Agent.PausedBeforeText)) })
	}
	return mean
}
