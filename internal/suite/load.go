package suite

import "time"

// Load is the [load] section.
type Load struct {
	TTFTTarget time.Duration `toml:"ttft_target"`
}
