package run

import (
	"cmp"
	"context"
)

// addStages completes the rows of an attempt, which begin at first, and writes those that waited for it.
func (r *round) addStages(ctx context.Context, first int) error {
	if r.AddStages == nil {
		return nil
	}
	err := r.AddStages(ctx, r.rows[first:])
	r.staged = len(r.rows)
	return cmp.Or(r.writeUpTo(len(r.rows)), err)
}
