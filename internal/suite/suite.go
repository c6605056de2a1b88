// Package suite reads, validates and defaults the TOML file that says what to probe.
package suite

// A Suite is the whole file, with defaults filled in.
type Suite struct {
	Endpoint Endpoint `toml:"endpoint"`
	Gate     Gate     `toml:"gate"`
	Probes   []Probe  `toml:"probe"`
	// Budget and Load are nil when the file lacks the section.
	Budget *Budget `toml:"budget"`
	Load   *Load   `toml:"load"`
	// Labels are copied to every row, for slicing.
	Labels map[string]string `toml:"labels"`
	// Versions name the parts behind the endpoint, such as an index or a tokenizer.
	Versions map[string]string `toml:"versions"`
}
