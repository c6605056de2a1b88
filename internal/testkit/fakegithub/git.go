package fakegithub

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
)

// maxInlineBytes is the size above which the contents endpoint leaves the content out.
const maxInlineBytes = 1 << 20

// Files maps paths to contents.
type Files map[string]string

// A commit has a second parent, merged, if it is a merge.
type commit struct{ tree, parent, merged string }

// Commit adds or replaces files on a branch and returns the commit.
// A new branch starts from the default one.
func (s *Server) Commit(branch string, changes Files) string {
	parent := cmp.Or(s.Branches[branch], s.Branches[DefaultBranch])
	s.Branches[branch] = s.addCommit(commit{tree: s.addTree(s.commits[parent].tree, changes), parent: parent})
	return s.Branches[branch]
}

// TestMerge returns a commit like the one that a pull request's run checks out.
func (s *Server) TestMerge(base, head string) string {
	parent := s.Branches[base]
	return s.addCommit(commit{tree: s.addTree(s.commits[parent].tree, s.Files(head)), parent: parent, merged: s.Branches[head]})
}

// Files returns the files at a branch or a commit.
func (s *Server) Files(ref string) Files {
	return s.trees[s.commits[cmp.Or(s.Branches[ref], ref)].tree]
}

func hash(value any) string {
	sum := sha256.Sum256(fmt.Append(nil, value))
	return fmt.Sprintf("%x", sum[:20])
}

func (s *Server) addTree(base string, changes Files) string {
	files := Files{}
	maps.Copy(files, s.trees[base])
	maps.Copy(files, changes)
	s.trees[hash(files)] = files
	return hash(files)
}

func (s *Server) addCommit(c commit) string {
	sha := hash(len(s.commits))
	s.commits[sha] = c
	return sha
}

func (s *Server) descends(sha, ancestor string) bool {
	c := s.commits[sha]
	return sha != "" && (sha == ancestor || s.descends(c.parent, ancestor) || s.descends(c.merged, ancestor))
}

func (s *Server) routeGit() {
	s.route("GET", "/contents/{path...}", "contents", s.getContents)
	s.route("GET", "/git/blobs/{sha}", "contents", s.getBlob)
	s.route("GET", "/git/commits/{sha}", "contents", s.getCommit)
	s.route("POST", "/git/commits", "contents", s.createCommit)
	s.route("GET", "/git/trees/{sha}", "contents", s.getTree)
	s.route("POST", "/git/trees", "contents", s.createTree)
	s.route("GET", "/git/ref/heads/{branch...}", "contents", s.getRef)
	s.route("POST", "/git/refs", "contents", s.createRef)
	s.route("PATCH", "/git/refs/heads/{branch...}", "contents", s.updateRef)
}

func (s *Server) getContents(r *http.Request) (int, any) {
	content, ok := s.Files(cmp.Or(r.FormValue("ref"), DefaultBranch))[r.PathValue("path")]
	if !ok {
		return http.StatusNotFound, notFound
	}
	file := object{"type": "file", "sha": hash(content), "encoding": "none", "content": ""}
	if len(content) <= maxInlineBytes {
		file["encoding"], file["content"] = "base64", base64.StdEncoding.EncodeToString([]byte(content))+"\n"
	}
	return http.StatusOK, file
}

// getBlob serves the raw media type only.
func (s *Server) getBlob(r *http.Request) (int, any) {
	for _, files := range s.trees {
		for _, content := range files {
			if hash(content) == r.PathValue("sha") && strings.Contains(r.Header.Get("Accept"), ".raw") {
				return http.StatusOK, []byte(content)
			}
		}
	}
	return http.StatusNotFound, notFound
}

func (s *Server) getCommit(r *http.Request) (int, any) {
	c, ok := s.commits[r.PathValue("sha")]
	if !ok {
		return http.StatusNotFound, notFound
	}
	parents := []object{}
	for _, parent := range strings.Fields(c.parent + " " + c.merged) {
		parents = append(parents, object{"sha": parent})
	}
	return http.StatusOK, object{"sha": r.PathValue("sha"), "tree": object{"sha": c.tree}, "parents": parents}
}

func (s *Server) createCommit(r *http.Request) (int, any) {
	var request struct {
		Message, Tree string
		Parents       []string
	}
	if !decode(r, &request) || request.Message == "" || s.trees[request.Tree] == nil || len(request.Parents) > 2 {
		return http.StatusUnprocessableEntity, invalid
	}
	// Without parents it is a root commit.
	var parents [2]string
	copy(parents[:], request.Parents)
	return http.StatusCreated, object{"sha": s.addCommit(commit{tree: request.Tree, parent: parents[0], merged: parents[1]})}
}

// getTree lists the folders beside the files and, unless asked to recurse, only the top level.
func (s *Server) getTree(r *http.Request) (int, any) {
	files, ok := s.trees[r.PathValue("sha")]
	if !ok {
		return http.StatusNotFound, notFound
	}
	byPath := map[string]object{}
	for file, content := range files {
		byPath[file] = object{"path": file, "type": "blob", "sha": hash(content)}
		for folder := path.Dir(file); folder != "."; folder = path.Dir(folder) {
			byPath[folder] = object{"path": folder, "type": "tree", "sha": hash(folder)}
		}
	}
	entries := []object{}
	for _, name := range slices.Sorted(maps.Keys(byPath)) {
		if r.URL.Query().Has("recursive") || !strings.Contains(name, "/") {
			entries = append(entries, byPath[name])
		}
	}
	return http.StatusOK, object{"sha": r.PathValue("sha"), "tree": entries, "truncated": false}
}

func (s *Server) createTree(r *http.Request) (int, any) {
	var request struct {
		Base string `json:"base_tree"`
		Tree []struct{ Path, Content string }
	}
	if !decode(r, &request) {
		return http.StatusUnprocessableEntity, invalid
	}
	changes := Files{}
	for _, entry := range request.Tree {
		changes[entry.Path] = entry.Content
	}
	return http.StatusCreated, object{"sha": s.addTree(request.Base, changes)}
}

func (s *Server) describeRef(branch string) object {
	return object{"ref": "refs/heads/" + branch, "object": object{"type": "commit", "sha": s.Branches[branch]}}
}

func (s *Server) getRef(r *http.Request) (int, any) {
	if s.Branches[r.PathValue("branch")] == "" {
		return http.StatusNotFound, notFound
	}
	return http.StatusOK, s.describeRef(r.PathValue("branch"))
}

func (s *Server) createRef(r *http.Request) (int, any) {
	var request struct{ Ref, SHA string }
	decoded := decode(r, &request)
	branch, isBranch := strings.CutPrefix(request.Ref, "refs/heads/")
	if !decoded || !isBranch || s.Branches[branch] != "" || s.Files(request.SHA) == nil || strings.ContainsAny(branch, ` ~^:?*[\`) {
		return http.StatusUnprocessableEntity, invalid
	}
	for other := range s.Branches {
		if strings.HasPrefix(branch, other+"/") || strings.HasPrefix(other, branch+"/") {
			return http.StatusUnprocessableEntity, problem("Reference update failed")
		}
	}
	s.Branches[branch] = request.SHA
	return http.StatusCreated, s.describeRef(branch)
}

func (s *Server) updateRef(r *http.Request) (int, any) {
	var request struct {
		SHA   string
		Force bool
	}
	branch := r.PathValue("branch")
	if !decode(r, &request) || s.Branches[branch] == "" || s.Files(request.SHA) == nil {
		return http.StatusUnprocessableEntity, invalid
	}
	if slices.Contains(s.Protected, branch) {
		return http.StatusUnprocessableEntity, problem("Protected branch update failed for refs/heads/" + branch + ".")
	}
	if !request.Force && !s.descends(request.SHA, s.Branches[branch]) {
		return http.StatusUnprocessableEntity, problem("Update is not a fast forward")
	}
	s.Branches[branch] = request.SHA
	s.closeEmptyPulls()
	return http.StatusOK, s.describeRef(branch)
}
