package finding

// NowScripted is a round behind the scripted model, whose baseline was recorded without it.
type NowScripted struct{}

func (NowScripted) String() string {
	return "The model is now scripted, and the baseline was recorded without `[upstream]`, so their timings cannot be compared."
}
