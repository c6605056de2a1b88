package suite

// A Probe is one [[probe]]: a fixed request shape.
type Probe struct {
	Name   string `toml:"name"`
	Prompt string `toml:"prompt"`
	// PromptFile is relative to the suite. The reader puts its text in Prompt.
	PromptFile string `toml:"prompt_file"`
	MaxTokens  int    `toml:"max_tokens"`
	Cache      string `toml:"cache"`
	// Weight is the probe's share of a load test's mix.
	Weight float64           `toml:"weight"`
	Labels map[string]string `toml:"labels"`
}
