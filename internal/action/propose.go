package action

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/action/github"
	"github.com/tokenlag/tokenlag/internal/action/runner"
	"github.com/tokenlag/tokenlag/internal/check"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

const (
	proposalPermissions = "`contents: write` and `pull-requests: write`"
	pullRequestSetting  = "Settings → Actions → General → Allow GitHub Actions to create and approve pull requests"
	startChecksHint     = "A workflow's own token starts no checks by itself. " +
		"If they are waiting, approve them on this page; if there are none, close and reopen this pull request."
	noProposals = "this server cannot take a proposal, because its API cannot make commits. " +
		"Remove `propose` and push the baseline with git, as the workflows of `tokenlag init --server gitea` do"
)

// proposeRecording offers the baseline that the step has just recorded.
func (s *step) proposeRecording(ctx context.Context, r *result, recording check.Recording, sameModel []string) error {
	if !recording.Reset && !slices.ContainsFunc(recording.Probes, func(p check.RecordedProbe) bool { return p.Added > 0 }) {
		return nil
	}
	tag, file := recording.Probes[0].Tag, recording.Baseline
	// Accepting one probe must not overwrite the open proposal for another.
	proposal, err := s.newProposal("baseline", tag, s.in.choices.Probes...)
	if err != nil {
		return err
	}
	proposal.Title = "Record the latency baseline for " + safe.Code(tag)
	proposal.Body = s.post(r.Document(), render.Paragraph(startChecksHint))
	return s.offer(ctx, r, &proposal, func(pending *baseline.File) (*baseline.File, error) {
		if recording.Reset {
			return file, nil
		}
		committed, err := s.sourceAt(proposal.Parent, "the run's commit").baseline(ctx, s.in.baseline)
		if err != nil {
			return nil, err
		}
		for _, name := range pending.Probes(tag) {
			s.addProposed(file, tag, name, waiting(committed.Rounds(tag, name), pending.Rounds(tag, name)), sameModel)
		}
		return file, nil
	})
}

// addProposed adds those of the rounds that a probe's baseline takes, and returns their number.
func (s *step) addProposed(file *baseline.File, tag, probe string, rounds []gate.Round, sameModel []string) (added int) {
	for _, round := range rounds {
		if err := file.AddAs(tag, probe, round, sameModel); err == nil {
			added++
		} else if !errors.Is(err, baseline.ErrDuplicate) {
			fmt.Fprintf(s.log, "Round %s of %s is not proposed: %v\n", round.ID, probe, err)
		}
	}
	return added
}

// branch returns the branch that the run is on, if it is on one.
func (s *step) branch() (string, bool) {
	if branch, ok := strings.CutPrefix(s.run.Ref, "refs/heads/"); ok && s.run.Change == nil {
		return branch, true
	}
	return "", false
}

var unfitForBranch = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// newProposal starts a proposal of the baseline into the branch that the run is on.
// Its name is the same whenever its arguments, that branch and the file are.
func (s *step) newProposal(kind, tag string, probes ...string) (github.Proposal, error) {
	base, onBranch := s.branch()
	if !onBranch || s.run.SHA == "" {
		return github.Proposal{}, errors.New("`propose` needs a run on a branch, such as a scheduled or a manual one, " +
			"not on a pull request or a tag")
	}
	if s.api == nil {
		return github.Proposal{}, s.noAPI
	}
	return s.proposalInto(base, kind, tag, probes...)
}

func (s *step) proposalInto(base, kind, tag string, probes ...string) (github.Proposal, error) {
	path, err := inRepository(s.in.baseline)
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", append([]string{base, path, tag}, probes...)))
	name := fmt.Sprintf("%s-%.40s-%x", kind, unfitForBranch.ReplaceAllString(tag, "-"), sum[:4])
	return github.Proposal{Name: name, Base: base, Parent: s.run.SHA, Path: path}, err
}

// A draft makes the baseline to propose, or nil for none, from the one that waits on the proposal's branch.
// It is called again when another job has pushed first.
type draft func(pending *baseline.File) (*baseline.File, error)

func (s *step) push(ctx context.Context, proposal *github.Proposal, build draft) (bool, error) {
	pushed, err := s.api.Push(ctx, proposal, func(data []byte) ([]byte, error) {
		pending, err := parsePending(data, *proposal)
		if err != nil {
			return nil, err
		}
		file, err := build(pending)
		if err != nil || file == nil {
			return nil, err
		}
		return file.Bytes()
	})
	if github.Unsupported(err) {
		return false, fmt.Errorf("%s (%w)", noProposals, err)
	}
	return pushed, s.explain(err, proposalPermissions)
}

func (s *step) pending(ctx context.Context, proposal *github.Proposal) (*baseline.File, error) {
	data, err := s.api.Pending(ctx, proposal)
	if err != nil {
		return nil, s.explain(err, proposalPermissions)
	}
	return parsePending(data, *proposal)
}

func parsePending(data []byte, proposal github.Proposal) (*baseline.File, error) {
	if data == nil {
		return new(baseline.File), nil
	}
	file, err := baseline.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("delete the branch %s, whose baseline cannot be read: %w", proposal.Branch(), err)
	}
	return file, nil
}

// offer pushes the draft and opens its pull request, and adds to the result where to find it.
func (s *step) offer(ctx context.Context, r *result, proposal *github.Proposal, build draft) error {
	pushed, err := s.push(ctx, proposal, build)
	if err != nil || !pushed {
		return err
	}
	link := render.Link{Text: "Review and merge the proposed baseline"}
	if r.proposal, err = s.api.OpenPullRequest(ctx, *proposal); err == nil {
		link.URL = r.proposal
		r.After = append(r.After, link)
		s.annotate(runner.Notice, link.Text+": "+link.URL)
		return nil
	}

	why := fmt.Sprintf("The baseline is on the branch %s, but its pull request could not be opened (%v).",
		safe.Code(proposal.Branch()), err)
	if github.Refused(err) {
		why = fmt.Sprintf("The baseline is on the branch %s, but the token may not open its pull request. "+
			"For that, give the job `pull-requests: write` and turn on %s.", safe.Code(proposal.Branch()), pullRequestSetting)
	}
	link = render.Link{Text: "Open the pull request by hand", URL: s.compareURL(*proposal)}
	r.After = append(r.After, render.Paragraph(why), link)
	s.annotate(runner.Warning, why+"\n"+link.Text+": "+link.URL)
	return nil
}

func (s *step) compareURL(proposal github.Proposal) string {
	path := url.URL{Path: "/" + s.run.Repository + "/compare/" + proposal.Base + "..." + proposal.Branch()}
	return s.run.ServerURL + path.EscapedPath() + "?expand=1"
}
