package serve

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tokenlag/tokenlag/internal/git"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

// maxDotEnv is far more than a file of settings holds.
const maxDotEnv = 1 << 20

var (
	// dotEnvEntry has a name and a value, which in quotes may take several lines.
	dotEnvEntry = regexp.MustCompile(`(?m)^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*=[ \t]*("(?:[^"\\]|\\.)*"|'[^']*'|.*)`)
	// passwordInURL also takes one whose / or @ was not escaped, but no port before a path.
	passwordInURL = regexp.MustCompile(`(://[^\s/:@]*:)(\d*[^\s\d/]\S*|\d+)@`)
)

func isDotEnv(name string) bool { return name == ".env" || strings.HasPrefix(name, ".env.") }

// dotEnvsAround returns the .env files of a folder, and the untracked ones anywhere in its repository, as a monorepo has them.
func dotEnvsAround(folder string) []string {
	// Outside a repository there are only the folder's own.
	untracked, _ := git.Folder(folder).Run(context.Background(), "", "ls-files", "--others", "--directory", "-z", "--", ":/")
	names := strings.Split(string(untracked), "\x00")
	files, _ := os.ReadDir(folder)
	for _, file := range files {
		names = append(names, file.Name())
	}
	var paths []string
	for _, name := range names {
		if isDotEnv(filepath.Base(name)) {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	return paths
}

// secretsToMask returns the known secrets, and the value of each variable whose name says that it is one,
// whether the app has it from its environment or from a .env file.
func (s *side) secretsToMask() (secrets []string) {
	values := slices.Clone(s.secrets)
	named := s.SecretVariables()
	for _, entry := range slices.Concat(os.Environ(), s.env) {
		if name, value, _ := strings.Cut(entry, "="); suite.IsSecretName(name) || slices.Contains(named, name) {
			values = append(values, value)
		}
	}
	for _, path := range dotEnvsAround(s.Folder) {
		text, _ := textfile.Read(path, maxDotEnv) // The app cannot print what cannot be read.
		for _, entry := range dotEnvEntry.FindAllStringSubmatch(string(text), -1) {
			if suite.IsSecretName(entry[1]) {
				withoutComment, _, _ := strings.Cut(entry[2], " #")
				values = append(values, entry[2], withoutComment)
			}
		}
	}
	// A line break may be written as \n, and be printed either way.
	for line := range strings.Lines(strings.ReplaceAll(strings.Join(values, "\n"), `\n`, "\n")) {
		if line = strings.Trim(line, "\"' \t\r\n"); len(line) >= safe.ShortestSecret {
			secrets = append(secrets, line, strings.Trim(strconv.Quote(line), `"`)) // A log in JSON escapes it.
		}
	}
	return slices.Compact(secrets)
}

// Mask takes the secrets of the sides out of what one of them has said, such as the message of an error.
// Several goroutines may call it, while no side is being started.
func (s *Sides) Mask(text string) string {
	for _, one := range s.sides {
		text = mask(text, one.masked)
	}
	return text
}

func mask(text string, secrets []string) string {
	return passwordInURL.ReplaceAllString(safe.Mask(text, secrets), "${1}"+safe.Removed+"@")
}
