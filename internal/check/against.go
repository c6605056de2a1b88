package check

import (
	"context"

	"github.com/tokenlag/tokenlag/internal/suite/gitref"
)

// AgainstRef returns the job side by side with the suite at a Git ref and, where the job starts an app, with that commit's app.
// A commit that is named by its full ID is fetched if the clone lacks it.
func (j Job) AgainstRef(ctx context.Context, suitePath, ref string) (Job, error) {
	var err error
	j.Settings, err = gitref.Pair(ctx, j.Settings, suitePath, ref)
	return j, err
}
