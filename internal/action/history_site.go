package action

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"regexp"

	"github.com/tokenlag/tokenlag/internal/action/github"
)

// ownPageMark is in the history's page of every release.
const ownPageMark = " · tokenlag</title>"

// sitePage matches what GitHub Pages makes a page of. An index.html would hide it, or .nojekyll would keep it from being built.
var sitePage = regexp.MustCompile(`(?i)(\.(x?html?|md|markdown|mkdn?|mkdown)|(^|/)_config\.(yml|toml))$`)

// pageOfAnotherSite returns a file that shows the branch to be someone else's site, or "".
func pageOfAnotherSite(ctx context.Context, branch *github.Branch) (string, error) {
	index, err := branch.Read(ctx, historyPage)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return "", err
	case bytes.Contains(index, []byte(ownPageMark)):
		return "", nil
	default:
		return historyPage, nil
	}
	for _, path := range branch.Paths() {
		if sitePage.MatchString(path) {
			return path, nil
		}
	}
	return "", nil
}
