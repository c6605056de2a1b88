package github

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"path"
	"time"
)

const (
	// maxRaces is how often a commit is made anew because another job's came first. In each race one job wins.
	maxRaces = 20
	// The losers wait for a random time below a bound, which grows with each race.
	// A lost race costs three writes, and GitHub allows 80 a minute.
	firstRacePause   = 8 * time.Second
	longestRacePause = 16 * time.Second
)

// racing repeats an attempt to move a branch for as long as other jobs move it first.
// The attempt returns the commit that it started from, or "" for a new branch.
func (c *Client) racing(ctx context.Context, branch string, attempt func() (from string, err error)) error {
	bound := firstRacePause
	for race := 1; ; race++ {
		from, refusal := attempt()
		if !conflicts(refusal) || race == maxRaces {
			return refusal
		}
		tip, err := c.retriedTip(ctx, branch)
		switch {
		case err != nil:
			return err
		case tip == "":
			return c.nameObstacle(ctx, branch, refusal)
		case tip == from:
			return refusal // A rule of the repository refuses with the same codes.
		}
		if !c.pauses(ctx, rand.N(bound)) {
			return refusal
		}
		bound = min(2*bound, longestRacePause)
	}
}

var errOvertaken = errors.New("other jobs kept moving the branch")

// stillAt finds a lost race by a look, which costs none of the writes.
func (c *Client) stillAt(ctx context.Context, branch, from string) error {
	tip, err := c.tip(ctx, branch)
	if err == nil && tip != from {
		return errOvertaken
	}
	return err
}

func conflicts(err error) bool {
	return errors.Is(err, errOvertaken) || status(err) == http.StatusConflict || status(err) == http.StatusUnprocessableEntity
}

// pauses waits, and reports whether the step had the time.
func (c *Client) pauses(ctx context.Context, wait time.Duration) bool {
	return c.allowed.pausesFor(ctx, nil, wait) && c.sleep(ctx, wait) == nil
}

// nameObstacle explains a refusal to make a branch a/b beside a branch a, for which GitHub gives no reason.
func (c *Client) nameObstacle(ctx context.Context, branch string, refusal error) error {
	for other := path.Dir(branch); other != "." && other != "/"; other = path.Dir(other) {
		if tip, _ := c.tip(ctx, other); tip != "" {
			return fmt.Errorf("the branch `%s` cannot be made beside the branch `%s`: delete that one, or choose another name (%w)",
				branch, other, refusal)
		}
	}
	return refusal
}

// tip returns the commit that a branch is at, or "" when there is no such branch.
func (c *Client) tip(ctx context.Context, branch string) (string, error) {
	ref, _, err := c.api.Git.GetRef(ctx, c.owner, c.name, "heads/"+branch)
	if status(err) == http.StatusNotFound {
		return "", nil
	}
	return ref.GetObject().GetSHA(), err
}

func (c *Client) retriedTip(ctx context.Context, branch string) (tip string, err error) {
	err = c.retry(ctx, func() error {
		tip, err = c.tip(ctx, branch)
		return err
	})
	return tip, err
}
