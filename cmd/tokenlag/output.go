package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/view/progress"
)

// The values of --format. Every command that has the flag takes the first four.
const (
	formatText     = "text"
	formatJSON     = "json"
	formatMarkdown = "markdown"
	formatHTML     = "html"
	formatJUnit    = "junit"
	formatCSV      = "csv"
)

// output is how the user wants a result shown.
type output struct {
	format  string
	details bool
}

// add adds --format, which refuses an unknown value before any work is done, and --details.
// The command writes its extra formats itself.
func (o *output) add(command *cobra.Command, extraFormats ...string) {
	o.format = formatText
	formats := append([]string{formatText, formatJSON, formatMarkdown, formatHTML}, extraFormats...)
	choices := strings.Join(formats, ", ")
	command.Flags().Func("format", "the `form` of the result: "+choices+" (default text)", func(format string) error {
		if o.format = strings.ToLower(format); !slices.Contains(formats, o.format) {
			return fmt.Errorf("choose one of %s", choices)
		}
		return nil
	})
	command.Flags().BoolVar(&o.details, "details", false, "in text, also print what is folded away")
	// This fails only for a flag that does not exist.
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
}

// print writes a result to stdout: data as JSON, or the document in the other common formats.
func (a *app) print(o output, data any, document render.Document) error {
	switch o.format {
	case formatJSON:
		return render.WriteJSON(a.stdout, data)
	case formatMarkdown:
		_, err := io.WriteString(a.stdout, render.Markdown(document, 0))
		return err
	case formatHTML:
		return render.WriteHTML(a.stdout, document)
	default:
		color := progress.IsTerminal(a.stdout) && a.getenv("NO_COLOR") == ""
		return render.WriteText(a.stdout, document, render.TextStyle{Color: color, Unfold: o.details})
	}
}
