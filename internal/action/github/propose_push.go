package github

import (
	"context"
	"fmt"
	"slices"
	"time"

	gh "github.com/google/go-github/v66/github"
)

// Another job's claim on a branch is waited for in claimLooks pauses. After those it counts as abandoned.
const (
	claimLooks = 15
	claimPause = time.Second
)

// Push makes the proposal's branch one commit on top of Parent, and reports whether there was anything to push.
// build is given what Pending would return, and returns the file, or nil for no change.
// Where another job pushes first, build is called again with that job's file.
func (c *Client) Push(ctx context.Context, p *Proposal, build func(pending []byte) ([]byte, error)) (pushed bool, err error) {
	if err := c.place(ctx, p); err != nil {
		return false, err
	}
	usual, err := c.DefaultBranch(ctx)
	if err != nil {
		return false, err
	}
	if p.Branch() == p.Base || p.Branch() == usual {
		return false, fmt.Errorf("%s is the default branch or the one to merge into, which are never pushed to", p.Branch())
	}
	err = c.racing(ctx, p.Branch(), func() (string, error) {
		tip, err := c.unclaimedTip(ctx, p.Branch())
		if err != nil {
			return tip, err
		}
		pending, err := c.pendingAt(ctx, *p, tip)
		if err != nil {
			return tip, err
		}
		content, err := build(pending)
		if err != nil || content == nil {
			return tip, err
		}
		err = c.replace(ctx, *p, tip, content)
		pushed = pushed || err == nil
		return tip, err
	})
	return pushed, err
}

// replace moves the branch from tip, and from nowhere else, to a new commit on top of Parent.
//
// The API cannot force a branch on such a condition. So the branch is first claimed, without force,
// by a merge of tip and Parent that has the new file. Other jobs wait while they see a merge.
// The branch is never reset to the base, which would close its pull request.
func (c *Client) replace(ctx context.Context, p Proposal, tip string, content []byte) error {
	var claim, final string
	err := c.retry(ctx, func() error {
		if err := c.stillAt(ctx, p.Branch(), tip); err != nil {
			return err
		}
		tree, err := c.treeWith(ctx, p, content)
		if err != nil {
			return err
		}
		if final, err = c.commit(ctx, p.Title, tree, p.Parent); err != nil {
			return err
		}
		if tip == "" {
			_, _, err = c.api.Git.CreateRef(ctx, c.owner, c.name, reference(p.Branch(), final))
			return err
		}
		if claim, err = c.commit(ctx, p.Title, tree, tip, p.Parent); err != nil {
			return err
		}
		_, _, err = c.api.Git.UpdateRef(ctx, c.owner, c.name, reference(p.Branch(), claim), false)
		return err
	})
	if err != nil || tip == "" {
		return err
	}
	// The claim is a whole proposal too, so nothing is lost where this fails, as under a rule against force.
	_ = c.retry(ctx, func() error {
		now, err := c.tip(ctx, p.Branch())
		if err == nil && now == claim {
			_, _, err = c.api.Git.UpdateRef(ctx, c.owner, c.name, reference(p.Branch(), final), true)
		}
		return err
	})
	return nil
}

// unclaimedTip returns the branch's commit once no other job is about to replace it.
func (c *Client) unclaimedTip(ctx context.Context, branch string) (string, error) {
	looks := map[string]int{}
	for {
		tip, err := c.retriedTip(ctx, branch)
		if err != nil || tip == "" {
			return tip, err
		}
		mergedInto, err := c.MergedInto(ctx, tip)
		if err != nil || mergedInto == "" || looks[tip] == claimLooks {
			return tip, err
		}
		looks[tip]++
		if !c.pauses(ctx, claimPause) {
			return "", errOutOfTime
		}
	}
}

func (c *Client) treeWith(ctx context.Context, p Proposal, content []byte) (*gh.Tree, error) {
	parent, _, err := c.api.Git.GetCommit(ctx, c.owner, c.name, p.Parent)
	if err != nil {
		return nil, err
	}
	tree, _, err := c.api.Git.CreateTree(ctx, c.owner, c.name, parent.GetTree().GetSHA(), []*gh.TreeEntry{
		{Path: &p.Path, Mode: new("100644"), Type: new("blob"), Content: new(string(content))},
	})
	return tree, err
}

func (c *Client) commit(ctx context.Context, message string, tree *gh.Tree, parents ...string) (string, error) {
	draft := &gh.Commit{Message: &message, Tree: tree}
	for _, parent := range slices.Compact(parents) {
		draft.Parents = append(draft.Parents, &gh.Commit{SHA: &parent})
	}
	commit, _, err := c.api.Git.CreateCommit(ctx, c.owner, c.name, draft, nil)
	return commit.GetSHA(), err
}

func reference(branch, commit string) *gh.Reference {
	return &gh.Reference{Ref: new("refs/heads/" + branch), Object: &gh.GitObject{SHA: &commit}}
}
