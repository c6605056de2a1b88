package metric

// The keys of the counts.
const (
	ModelCalls       Key = "model_calls"
	CallsBeforeText  Key = "calls_before_text"
	InputTokenCount  Key = "input_tokens"
	OutputTokenCount Key = "output_tokens"
	CachedShare      Key = "cached_share"
	Steps            Key = "steps"
)

// Counts lists what a request is made of, in reading order. They explain a verdict, and fail a check only by a limit.
// Behind an app, the tokens are those of all its calls to the model. Elsewhere they are as the endpoint counts them.
var Counts = []Metric{
	{Key: ModelCalls, Label: "Model calls", Subject: "the count of model calls", Figure: callCount, IsCount: true},
	{
		Key: CallsBeforeText, Label: "Calls before the first text", Subject: "the count of model calls before the first text",
		Figure: awaitedCount, IsCount: true,
	},
	{Key: InputTokenCount, Label: "Input tokens", Subject: "the count of input tokens", Figure: allInput, IsCount: true},
	{Key: OutputTokenCount, Label: "Output tokens", Subject: "the count of output tokens", Figure: allOutput, IsCount: true},
	{
		Key: CachedShare, Label: "Cached share of the input", Subject: "the cached share of the input",
		Figure: Quotient(AllCached, allInput), IsShare: true, MoreIsBetter: true,
	},
	{Key: Steps, Label: "Steps", Subject: "the count of steps", Figure: StepCount, IsCount: true},
}

var (
	callCount    = ofApp(func(a App) *float64 { return a.Calls })
	awaitedCount = ofApp(func(a App) *float64 { return a.Awaited })
	allInput     = behindOr(ofApp(func(a App) *float64 { return a.InputTokens }), InputTokens)
	allOutput    = behindOr(ofApp(func(a App) *float64 { return a.OutputTokens }), OutputTokens)
	// AllCached reads those of the input tokens that a prompt cache held.
	AllCached = behindOr(ofApp(func(a App) *float64 { return a.CachedTokens }), CachedTokens)
)

func behindOr(behind, reported Figure) Figure {
	return func(s Sample) (float64, bool) {
		if s.App.Calls != nil {
			return behind(s)
		}
		return reported(s)
	}
}
