// Package setting names what a user can set. A message that points to a setting spells
// its name for the reader's place: as a flag, as an input of the Action, or as a key of the suite.
package setting

import "cmp"

// A Place is where the reader of a message gives settings, beside the suite.
type Place int

const (
	// Terminal has flags.
	Terminal Place = iota
	// LoadCommand is `tokenlag load`, which also has a flag for each key of [load].
	LoadCommand
	// Workflow has the Action's inputs.
	Workflow
)

// A Name holds the ways to give one setting. A way that does not exist is empty.
type Name struct {
	key, flag, loadFlag, input string
}

// The settings that messages point to, in code that a command and the Action share.
var (
	URL   = Name{key: "url in [endpoint]", flag: "`--url`", input: "the `url` input"}
	Model = Name{key: "model in [endpoint]", flag: "`--model`", input: "the `model` input"}
	// Endpoint is both, for one who has no suite.
	Endpoint = Name{flag: "`--url` and `--model` (or CHAT_URL and MODEL_ID)", input: "the `url` and `model` inputs"}

	Against      = Name{flag: "`--against`", input: "the `against` input"}
	AgainstModel = Name{flag: "`--against-model`", input: "the `against-model` input"}
	AgainstKey   = Name{flag: "`--against-key-env`", input: "the `against-api-key` input"}

	Runs    = Name{key: "runs in [gate]", flag: "`--runs`", input: "the `runs` input"}
	Probes  = Name{flag: "`--probe`", input: "the `probes` input"}
	Tag     = Name{flag: "`--tag`", input: "the `tag` input"}
	Round   = Name{flag: "`--round`", input: "a `ledger` input that holds no other"}
	Reset   = Name{flag: "`--reset`", input: "`reset: true`"}
	History = Name{flag: "`--history`", input: "the `history-branch` input"}
	Traces  = Name{flag: "`--traces`", input: "the `traces` input"}
	OTLP    = Name{flag: "`--otlp`", input: "the `otlp-endpoint` input"}

	ProbeMode = Name{flag: "`tokenlag probe --out FILE`", input: "a step with `mode: probe`"}

	Rate           = Name{key: "rate in [load]", loadFlag: "`--rate`"}
	Duration       = Name{key: "duration in [load]", loadFlag: "`--duration`"}
	TTFTTarget     = Name{key: "ttft_target in [load]", loadFlag: "`--ttft-target`"}
	MaxRequests    = Name{key: "max_requests in [load]", loadFlag: "`--max-requests`"}
	MaxTotalTokens = Name{key: "max_total_tokens in [load]", loadFlag: "`--max-total-tokens`"}
)

// Key names a setting that only the suite can give. The section is written as in the file, such as [endpoints.eu].
func Key(key, section string) Name { return Name{key: key + " in " + section} }

// APIKey names the key of [endpoint], which a terminal holds in that variable.
func APIKey(variable string) Name {
	return Name{flag: variable, input: "the `api-key` input and its secret"}
}

// Spell returns the ways in which a reader in this place can give the setting.
func (p Place) Spell(name Name) string {
	own := name.flag
	switch p {
	case LoadCommand:
		own = cmp.Or(name.loadFlag, name.flag)
	case Workflow:
		own = name.input
	}
	if name.key == "" || own == "" {
		return name.key + own
	}
	return name.key + " (or " + own + ")"
}
