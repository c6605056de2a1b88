package metric

// App is what the model behind a served app saw of one request. Nil is unknown, as all of it is without [upstream].
type App struct {
	// Own is the wait for the first text less Waited, the time that it spent waiting for the model.
	Own, Waited *float64
	// HangUp is how long the model went on after the client of a like request had left.
	HangUp *float64
	// Calls counts the calls to the model, and Awaited those that the first text waited for, one after another.
	Calls, Awaited *float64
	// The tokens are those of all the calls. They are nil where no call had a prompt, or the model did not count one.
	InputTokens, CachedTokens, OutputTokens *float64

	// A baseline does not keep the rest.

	// Bypassed marks an answer that cannot have come from the model.
	Bypassed bool
	// Scripted marks the scripted model, and Unstreamed a first text that came from a call which was not streamed.
	Scripted, Unstreamed bool
	// Break is the part at which the prompt with the most uncached tokens stops being like an earlier one.
	Break string
}

// appColumns are the figures of App. A run of several requests has the mean of each.
var appColumns = []Column{
	{Key: "own_ms", Duration: func(s *Sample) **float64 { return &s.App.Own }},
	{Key: "waited_ms", Duration: func(s *Sample) **float64 { return &s.App.Waited }},
	{Key: "hang_up_ms", Duration: func(s *Sample) **float64 { return &s.App.HangUp }},
	{Key: "model_calls", Duration: func(s *Sample) **float64 { return &s.App.Calls }},
	{Key: "calls_before_text", Duration: func(s *Sample) **float64 { return &s.App.Awaited }},
	{Key: "calls_input_tokens", Duration: func(s *Sample) **float64 { return &s.App.InputTokens }},
	{Key: "calls_cached_tokens", Duration: func(s *Sample) **float64 { return &s.App.CachedTokens }},
	{Key: "calls_output_tokens", Duration: func(s *Sample) **float64 { return &s.App.OutputTokens }},
}

// The durations of an App.
var (
	Own       Figure = func(s Sample) (float64, bool) { return whenAnswered(s, s.App.Own) }
	ModelWait Figure = func(s Sample) (float64, bool) { return whenAnswered(s, s.App.Waited) }
	RunsOn    Figure = func(s Sample) (float64, bool) { return whenAnswered(s, s.App.HangUp) }
)

func ofApp(field func(App) *float64) Figure {
	return func(s Sample) (float64, bool) {
		if value := field(s.App); value != nil && Answered(s) {
			return *value, true
		}
		return 0, false
	}
}

func (s *Sample) takeMeansOfApp(requests []Sample) {
	for _, column := range appColumns {
		*column.Duration(s) = meanOf(requests, func(request Sample) *float64 { return *column.Duration(&request) })
	}
}
