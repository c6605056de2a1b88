package scaffold

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// A Server is the kind of host that runs the workflows.
type Server string

// The servers.
const (
	GitHub     Server = "github"
	Enterprise Server = "enterprise"
	Gitea      Server = "gitea"
)

func serverNamed(name string) (Server, error) {
	switch server := cmp.Or(Server(strings.ToLower(strings.TrimSpace(name))), GitHub); server {
	case GitHub, Enterprise, Gitea:
		return server, nil
	case "ghes":
		return Enterprise, nil
	}
	return "", fmt.Errorf("--server %q is not github, enterprise or gitea", name)
}

// HasArtifacts reports whether the artifact actions run there. Since their v4 they refuse any host but GitHub's own.
func (s Server) HasArtifacts() bool { return s == GitHub }

// TakesProposals reports whether the server's API can make commits.
func (s Server) TakesProposals() bool { return s != Gitea }

// ChecksOutMerge reports whether a pull request's job gets its merge with the base branch, and not its head.
func (s Server) ChecksOutMerge() bool { return s != Gitea }

// HasCLI reports whether the gh command works with the server.
func (s Server) HasCLI() bool { return s != Gitea }

// WorkflowFolder is where the server looks for workflows, from the working directory.
// Gitea reads GitHub's folder unless it has its own, so making that one would silence the other.
func (s Server) WorkflowFolder() string {
	own := filepath.Join(".gitea", "workflows")
	if _, err := os.Stat(own); err == nil && s == Gitea {
		return own
	}
	return filepath.Join(".github", "workflows")
}
