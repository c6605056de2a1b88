package suite

import "time"

// Budget is the [budget] section.
type Budget struct {
	Target time.Duration `toml:"target"`
}
