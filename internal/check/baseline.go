package check

import (
	"errors"
	"io/fs"

	"github.com/tokenlag/tokenlag/baseline"
)

// LoadBaseline reads a baseline. One that is not there is empty, so that a
// check can say for each probe how to record it.
func LoadBaseline(path string) (*baseline.File, error) {
	accepted, err := baseline.Load(path)
	if errors.Is(err, fs.ErrNotExist) {
		return new(baseline.File), nil
	}
	return accepted, err
}
