package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/view/progress"
)

// output is how the user wants a result shown.
type output struct {
	format  render.Format
	details bool
}

// add adds --details and --format, which offers the formats of results like this
// one and refuses any other before work is done.
func (o *output) add(command *cobra.Command, like render.Result) {
	formats := render.FormatsOf(like)
	o.format = formats[0]
	var names []string
	for _, format := range formats {
		names = append(names, format.Name)
	}
	choices := strings.Join(names, ", ")
	command.Flags().Func("format", "the `form` of the result: "+choices+" (default "+o.format.Name+")", func(name string) error {
		at := slices.Index(names, strings.ToLower(name))
		if at < 0 {
			return fmt.Errorf("choose one of %s", choices)
		}
		o.format = formats[at]
		return nil
	})
	command.Flags().BoolVar(&o.details, "details", false, "in text, also print what is folded away")
	// This fails only for a flag that does not exist.
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp))
}

// print writes a result to stdout. A dry run lacks some of its command's formats, and then takes the default.
func (a *app) print(o output, result render.Result) error {
	if !o.format.Fits(result) {
		o.format = render.FormatsOf(result)[0]
	}
	return o.format.Write(a.stdout, render.Output{Result: result, Style: render.TextStyle{Color: a.colors(), Unfold: o.details}})
}

func (a *app) colors() bool { return progress.IsTerminal(a.stdout) && a.getenv("NO_COLOR") == "" }
