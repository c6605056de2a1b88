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
	"github.com/tokenlag/tokenlag/internal/action/github"
	"github.com/tokenlag/tokenlag/internal/action/runner"
	"github.com/tokenlag/tokenlag/internal/check"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

const (
	pullRequestSetting = "Settings → Actions → General → Allow GitHub Actions to create and approve pull requests"
	startChecksHint    = "A workflow's own token starts no checks by itself. If they are waiting, approve them on this page; if there are none, close and reopen this pull request."
	noProposals        = "this server cannot take a proposal, because its API cannot make commits. " +
		"Remove `propose` and push the baseline with git, as the workflows of `tokenlag init --server gitea` do"
)

// proposeRecording offers the baseline that the step has just recorded.
func (s *step) proposeRecording(ctx context.Context, r *result, recording check.Recording) error {
	if !recording.Reset && !slices.ContainsFunc(recording.Probes, func(p check.RecordedProbe) bool { return p.Added > 0 }) {
		return nil
	}
	tag := recording.Probes[0].Tag
	// Accepting one probe must not overwrite the open proposal for another.
	proposal, err := s.newProposal("baseline", tag, s.in.choices.Probes...)
	if err != nil {
		return err
	}
	proposal.Title = "Record the latency baseline for " + safe.Code(tag)
	proposal.Body = s.post(r.Document(), render.Paragraph(startChecksHint))
	return s.offer(ctx, r, proposal, recording.Baseline)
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
		return github.Proposal{}, errors.New("`propose` needs a run on a branch, such as a scheduled or a manual one, not on a pull request or a tag")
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

// offer pushes the file and opens its pull request, and adds to the result where to find it.
func (s *step) offer(ctx context.Context, r *result, proposal github.Proposal, file *baseline.File) (err error) {
	if proposal.Content, err = file.Bytes(); err != nil {
		return err
	}
	if err := s.api.Push(ctx, proposal); github.Unsupported(err) {
		return fmt.Errorf("%s (%w)", noProposals, err)
	} else if err != nil {
		return s.explain(err, "`contents: write`")
	}
	link := render.Link{Text: "Review and merge the proposed baseline"}
	if r.proposal, err = s.api.OpenPullRequest(ctx, proposal); err == nil {
		link.URL = r.proposal
		r.After = append(r.After, link)
		s.annotate(runner.Notice, link.Text+": "+link.URL)
		return nil
	}

	why := fmt.Sprintf("The baseline is on the branch %s, but its pull request could not be opened (%v).", safe.Code(proposal.Branch()), err)
	if github.Refused(err) {
		why = fmt.Sprintf("The baseline is on the branch %s, but the token may not open its pull request. "+
			"For that, give the job `pull-requests: write` and turn on %s.", safe.Code(proposal.Branch()), pullRequestSetting)
	}
	link = render.Link{Text: "Open the pull request by hand", URL: s.compareURL(proposal)}
	r.After = append(r.After, render.Paragraph(why), link)
	s.annotate(runner.Warning, why+"\n"+link.Text+": "+link.URL)
	return nil
}

func (s *step) compareURL(proposal github.Proposal) string {
	path := url.URL{Path: "/" + s.run.Repository + "/compare/" + proposal.Base + "..." + proposal.Branch()}
	return s.run.ServerURL + path.EscapedPath() + "?expand=1"
}
