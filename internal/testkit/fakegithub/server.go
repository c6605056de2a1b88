// Package fakegithub is a stand-in for the part of GitHub's REST API that
// tokenlag uses. It pages, limits and refuses as GitHub documents.
package fakegithub

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tokenlag/tokenlag/internal/testkit"
)

// The one repository that the server knows, and the one token that it accepts.
const (
	Repository    = "acme/app"
	DefaultBranch = "main"
	Token         = "token-of-the-fake-github"
)

// Bot is the user behind a workflow's own token.
const Bot = "github-actions[bot]"

const repoPath = "/repos/" + Repository

// A Server is the fake API. Tests set and read its fields between requests.
type Server struct {
	URL string
	// Login is the token's user. GET /user refuses a bot.
	Login string
	// Permissions maps "contents", "issues", "pull-requests" and "pages" to "read" or "write".
	Permissions map[string]string
	// ForbidPullRequests is the repository setting that keeps workflows from opening them.
	ForbidPullRequests bool
	// LikeGitea answers as Gitea does: it cannot make commits, ignores the filters of
	// its list of pull requests, and names the owner in an issue with a string.
	LikeGitea bool
	// Protected lists the branches that a rule keeps the token from moving.
	Protected []string
	Site      Site
	// Before, unless nil, sees each request's "METHOD /path" first, and may act as another client would.
	Before func(request string)
	// Faults are served in place of the requests that they match.
	Faults []Fault

	// Issues holds pull requests too. Each one's number is its index plus 1.
	Issues   []*Issue
	Comments []*Comment
	// Branches maps names to commits.
	Branches map[string]string
	// Requests lists the method and path of each request so far.
	Requests []string

	mu      sync.Mutex
	mux     *http.ServeMux
	commits map[string]commit
	trees   map[string]Files
}

// A Fault is an error that the server answers with.
type Fault struct {
	// Match is a part of the request's "METHOD /path".
	Match string
	// Times is how many requests get the fault.
	Times   int
	Status  int
	Message string
	Header  map[string]string
	// TakesEffect carries the request out all the same, as when a gateway times out.
	TakesEffect bool
}

// New starts a server on loopback. It hands atEnd the function that stops it.
func New(atEnd func(func())) *Server { return ServedBy(testkit.OnLoopback(atEnd)) }

// ServedBy starts a server with a workflow token that may write everything, and
// an empty commit on the default branch.
func ServedBy(serve func(http.Handler) (url string)) *Server {
	s := &Server{
		Login:       Bot,
		Permissions: map[string]string{"contents": "write", "issues": "write", "pull-requests": "write"},
		Branches:    map[string]string{},
		mux:         http.NewServeMux(),
		commits:     map[string]commit{},
		trees:       map[string]Files{},
	}
	s.Commit(DefaultBranch, Files{})
	s.mux.HandleFunc("GET /user", s.getUser)
	s.mux.HandleFunc("POST /graphql", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, object{"data": object{"viewer": user(s.Login)}})
	})
	s.route("GET", "", "", func(*http.Request) (int, any) {
		return http.StatusOK, object{"default_branch": DefaultBranch}
	})
	s.routeIssues()
	s.routePulls()
	s.routeGit()
	s.routePages()
	s.URL = serve(http.HandlerFunc(s.serve))
	return s
}

// Locked runs do while no request is served. Where the client is another process, nothing else
// orders a test's reads and writes with the server's.
func (s *Server) Locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

// Count returns how many requests so far contain match in their "METHOD /path".
func (s *Server) Count(match string) int {
	return len(slices.DeleteFunc(slices.Clone(s.Requests), func(request string) bool { return !strings.Contains(request, match) }))
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	request := r.Method + " " + r.URL.Path
	s.Requests = append(s.Requests, request)
	if s.Before != nil {
		s.Before(request)
	}
	if r.Header.Get("Authorization") != "Bearer "+Token {
		reply(w, http.StatusUnauthorized, problem("Bad credentials"))
		return
	}
	if s.LikeGitea && (strings.Contains(request, "/git/ref/") || r.Method != http.MethodGet && strings.Contains(request, "/git/")) {
		http.NotFound(w, r)
		return
	}
	at := slices.IndexFunc(s.Faults, func(f Fault) bool { return f.Times > 0 && strings.Contains(request, f.Match) })
	if at < 0 {
		s.mux.ServeHTTP(w, r)
		return
	}
	fault := &s.Faults[at]
	fault.Times--
	if fault.TakesEffect {
		s.mux.ServeHTTP(httptest.NewRecorder(), r)
	}
	for name, value := range fault.Header {
		w.Header().Set(name, value)
	}
	reply(w, fault.Status, problem(fault.Message))
}

type (
	object = map[string]any
	// A list is an answer that is served in pages.
	list []object
	// A handler returns the status and the body of its answer.
	handler func(*http.Request) (int, any)
)

// route serves a path of the repository to a token with the permission.
func (s *Server) route(method, path, permission string, handle handler) {
	s.mux.HandleFunc(method+" "+repoPath+path, func(w http.ResponseWriter, r *http.Request) {
		if permission != "" && !s.permits(permission, r) {
			reply(w, http.StatusForbidden, notAccessible)
			return
		}
		status, body := handle(r)
		if items, ok := body.(list); ok {
			body = s.page(w, r, items)
		}
		reply(w, status, body)
	})
}

func (s *Server) permits(permission string, r *http.Request) bool {
	level := s.Permissions[permission]
	return level == "write" || level == "read" && r.Method == http.MethodGet
}

func (s *Server) page(w http.ResponseWriter, r *http.Request, items list) list {
	query := r.URL.Query()
	size, err := strconv.Atoi(query.Get("per_page"))
	if err != nil {
		size = 30
	}
	size = min(size, 100)
	number, _ := strconv.Atoi(query.Get("page"))
	number = max(number, 1)
	if number*size < len(items) {
		query.Set("page", strconv.Itoa(number+1))
		w.Header().Set("Link", fmt.Sprintf(`<%s%s?%s>; rel="next"`, s.URL, r.URL.Path, query.Encode()))
	}
	return append(list{}, items[min((number-1)*size, len(items)):min(number*size, len(items))]...)
}

func (s *Server) getUser(w http.ResponseWriter, _ *http.Request) {
	if isBot(s.Login) {
		reply(w, http.StatusForbidden, notAccessible)
		return
	}
	reply(w, http.StatusOK, user(s.Login))
}

func isBot(login string) bool { return strings.HasSuffix(login, "[bot]") }

func user(login string) object {
	if isBot(login) {
		return object{"login": login, "type": "Bot"}
	}
	return object{"login": login, "type": "User"}
}

var (
	notAccessible = problem("Resource not accessible by integration")
	notFound      = problem("Not Found")
	invalid       = problem("Validation Failed")
)

func problem(message string) object { return object{"message": message} }

func decode(r *http.Request, into any) bool { return json.NewDecoder(r.Body).Decode(into) == nil }

func reply(w http.ResponseWriter, status int, body any) {
	if raw, ok := body.([]byte); ok {
		_, _ = w.Write(raw)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
