package fakegithub

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"unicode/utf8"
)

const (
	maxBodyLength  = 65_536
	maxTitleLength = 256
)

// An Issue is an issue or, when Head is set, a pull request.
type Issue struct {
	Number              int
	Author, Title, Body string
	Closed              bool
	Labels              []string
	// Head and Base are branches. HeadSHA is where Head was when the pull request was closed.
	Head, Base, HeadSHA string
	// Fork is the repository of Head, if it is another.
	Fork string
}

// A Comment is part of the conversation of an issue or a pull request.
type Comment struct {
	Issue        int
	Author, Body string
}

// AddIssue gives an issue or a pull request the next number.
func (s *Server) AddIssue(issue Issue) *Issue {
	issue.Number = len(s.Issues) + 1
	s.Issues = append(s.Issues, &issue)
	return &issue
}

// An edit is the body of a request that creates or changes an issue, a pull request or a comment.
type edit struct{ Title, Body, State, Head, Base string }

func readEdit(r *http.Request) (e edit, valid bool) {
	valid = decode(r, &e) && utf8.RuneCountInString(e.Body) <= maxBodyLength && utf8.RuneCountInString(e.Title) <= maxTitleLength
	return e, valid
}

func (s *Server) routeIssues() {
	s.route("GET", "/issues", "issues", s.listIssues)
	s.route("POST", "/issues", "issues", s.createIssue)
	s.route("PATCH", "/issues/{number}", "", s.onIssue(s.editIssue))
	s.route("GET", "/issues/{number}/labels", "", s.onIssue(listLabels))
	s.route("GET", "/issues/{number}/comments", "", s.onIssue(s.listComments))
	s.route("POST", "/issues/{number}/comments", "", s.onIssue(s.createComment))
	s.route("PATCH", "/issues/comments/{id}", "", s.editComment)
}

// onIssue finds the issue in the path and asks for the permission that its kind needs.
func (s *Server) onIssue(handle func(*http.Request, *Issue) (int, any)) handler {
	return func(r *http.Request) (int, any) {
		number, _ := strconv.Atoi(r.PathValue("number"))
		if number < 1 || number > len(s.Issues) {
			return http.StatusNotFound, notFound
		}
		issue := s.Issues[number-1]
		if !s.permits(issue.permission(), r) {
			return http.StatusForbidden, notAccessible
		}
		return handle(r, issue)
	}
}

func (i *Issue) permission() string {
	if i.Head != "" {
		return "pull-requests"
	}
	return "issues"
}

func (i *Issue) state() string {
	if i.Closed {
		return "closed"
	}
	return "open"
}

func (i *Issue) inState(r *http.Request) bool {
	state := cmp.Or(r.FormValue("state"), "open")
	return state == "all" || state == i.state()
}

func (s *Server) describe(i *Issue) object {
	described := object{"number": i.Number, "title": i.Title, "body": i.Body, "state": i.state(), "user": user(i.Author)}
	if i.Head != "" {
		described["pull_request"] = object{}
		headRepository := object{"full_name": cmp.Or(i.Fork, Repository)}
		described["head"] = object{"ref": i.Head, "sha": cmp.Or(i.HeadSHA, s.Branches[i.Head]), "repo": headRepository}
		described["base"] = object{"ref": i.Base, "repo": object{"full_name": Repository}}
		described["html_url"] = s.URL + "/" + Repository + "/pull/" + strconv.Itoa(i.Number)
	} else if s.LikeGitea {
		described["repository"] = object{"owner": "acme"}
	}
	return described
}

func (s *Server) listIssues(r *http.Request) (int, any) {
	var issues list
	for _, issue := range slices.Backward(s.Issues) {
		if issue.inState(r) {
			issues = append(issues, s.describe(issue))
		}
	}
	return http.StatusOK, issues
}

func (s *Server) createIssue(r *http.Request) (int, any) {
	e, valid := readEdit(r)
	if !valid || e.Title == "" {
		return http.StatusUnprocessableEntity, invalid
	}
	return http.StatusCreated, s.describe(s.AddIssue(Issue{Author: s.Login, Title: e.Title, Body: e.Body}))
}

func (s *Server) editIssue(r *http.Request, issue *Issue) (int, any) {
	e, valid := readEdit(r)
	if !valid {
		return http.StatusUnprocessableEntity, invalid
	}
	issue.Title, issue.Body = cmp.Or(e.Title, issue.Title), cmp.Or(e.Body, issue.Body)
	issue.Closed = cmp.Or(e.State, issue.state()) == "closed"
	return http.StatusOK, s.describe(issue)
}

func listLabels(_ *http.Request, issue *Issue) (int, any) {
	var labels list
	for _, name := range issue.Labels {
		labels = append(labels, object{"name": name})
	}
	return http.StatusOK, labels
}

func (s *Server) describeComment(index int) object {
	return object{"id": index + 1, "body": s.Comments[index].Body, "user": user(s.Comments[index].Author)}
}

func (s *Server) listComments(_ *http.Request, issue *Issue) (int, any) {
	var comments list
	for index, comment := range s.Comments {
		if comment.Issue == issue.Number {
			comments = append(comments, s.describeComment(index))
		}
	}
	return http.StatusOK, comments
}

func (s *Server) createComment(r *http.Request, issue *Issue) (int, any) {
	e, valid := readEdit(r)
	if !valid || e.Body == "" {
		return http.StatusUnprocessableEntity, invalid
	}
	s.Comments = append(s.Comments, &Comment{Issue: issue.Number, Author: s.Login, Body: e.Body})
	return http.StatusCreated, s.describeComment(len(s.Comments) - 1)
}

// editComment lets a token that may write edit anyone's comment, as GitHub does.
func (s *Server) editComment(r *http.Request) (int, any) {
	id, _ := strconv.Atoi(r.PathValue("id"))
	if id < 1 || id > len(s.Comments) {
		return http.StatusNotFound, notFound
	}
	comment := s.Comments[id-1]
	if !s.permits(s.Issues[comment.Issue-1].permission(), r) {
		return http.StatusForbidden, notAccessible
	}
	e, valid := readEdit(r)
	if !valid || e.Body == "" {
		return http.StatusUnprocessableEntity, invalid
	}
	comment.Body = e.Body
	return http.StatusOK, s.describeComment(id - 1)
}
