package fakegithub

import (
	"net/http"
	"slices"
	"strings"
)

// Close closes a pull request without merging it, and leaves its branch.
func (s *Server) Close(pull *Issue) {
	pull.Closed, pull.HeadSHA = true, s.Branches[pull.Head]
}

// Merge puts the files of a pull request's branch on its base and closes it.
func (s *Server) Merge(pull *Issue) {
	s.Commit(pull.Base, s.Files(pull.Head))
	s.Close(pull)
}

// Alias makes a commit of a real repository known, so that a pull request can start from it. It has the files of the branch.
func (s *Server) Alias(sha, branch string) { s.commits[sha] = s.commits[s.Branches[branch]] }

func (s *Server) routePulls() {
	s.route("GET", "/pulls", "pull-requests", s.listPulls)
	s.route("POST", "/pulls", "pull-requests", s.createPull)
	s.route("PATCH", "/pulls/{number}", "", s.onIssue(s.editIssue))
}

func (s *Server) listPulls(r *http.Request) (int, any) {
	// GitHub ignores a head that is not written as owner:branch.
	_, head, _ := strings.Cut(r.FormValue("head"), ":")
	base := r.FormValue("base")
	if s.LikeGitea {
		head, base = "", ""
	}
	var pulls list
	for _, pull := range slices.Backward(s.Issues) {
		if pull.Head != "" && pull.inState(r) && (head == "" || head == pull.Head) && (base == "" || base == pull.Base) {
			pulls = append(pulls, s.describe(pull))
		}
	}
	return http.StatusOK, pulls
}

func (s *Server) createPull(r *http.Request) (int, any) {
	if s.ForbidPullRequests && s.Login == Bot {
		return http.StatusForbidden, problem("GitHub Actions is not permitted to create or approve pull requests.")
	}
	e, valid := readEdit(r)
	head, base := s.Branches[e.Head], s.Branches[e.Base]
	exists := slices.ContainsFunc(s.Issues, func(i *Issue) bool { return !i.Closed && i.Fork == "" && i.Head == e.Head && i.Base == e.Base })
	if !valid || e.Title == "" || head == "" || base == "" || head == base || exists {
		return http.StatusUnprocessableEntity, invalid
	}
	return http.StatusCreated, s.describe(s.AddIssue(Issue{Author: s.Login, Title: e.Title, Body: e.Body, Head: e.Head, Base: e.Base}))
}

// closeEmptyPulls closes the pull requests whose branch no longer differs from their base.
func (s *Server) closeEmptyPulls() {
	for _, pull := range s.Issues {
		if head := s.Branches[pull.Head]; head != "" && !pull.Closed && s.descends(s.Branches[pull.Base], head) {
			s.Close(pull)
		}
	}
}
