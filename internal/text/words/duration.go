package words

import (
	"strings"
	"time"
)

// Duration writes a setting as people type it: 45m, and not 45m0s.
func Duration(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}
