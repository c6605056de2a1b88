package ledger

// Load says under which offered load a request was sent.
type Load struct {
	Step int `json:"step"`
	// Rate is the offered requests a second over all shards; 0 at a fixed concurrency.
	Rate float64 `json:"rate,omitempty"`
}
