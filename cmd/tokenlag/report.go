package main

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tokenlag/tokenlag/internal/analysis/summary"
	"github.com/tokenlag/tokenlag/internal/export"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/loadtest"
	"github.com/tokenlag/tokenlag/internal/view"
)

func (a *app) reportCommand() *cobra.Command {
	var flags sharedFlags
	var shown output
	var options summary.Options
	var eachRow bool
	collector := export.OTLP{Getenv: a.getenv}
	command := &cobra.Command{
		Use:     "report LEDGER...",
		GroupID: groupExplain,
		Short:   "Summarise ledgers: percentiles by tag and probe",
		Long: `Summarise ledgers by tag and probe, with the cold runs apart.
Several ledgers, such as the shards of a load test, are merged from their rows.`,
		Example: "  tokenlag report runs.jsonl --by model,band\n  tokenlag report shard-*.jsonl --format html > report.html",
		RunE: func(command *cobra.Command, paths []string) error {
			switch paths = slices.Concat(paths, flags.ledgers); {
			case len(paths) == 0:
				return errors.New("name the ledger to summarise, as in `tokenlag report runs.jsonl`; `tokenlag probe` writes one")
			case eachRow:
				return a.reportRows(paths, options, shown)
			}
			return a.report(command.Context(), paths, options, shown, collector)
		},
	}
	flags.addLedgers(command)
	command.Flags().StringSliceVar(&options.By, "by", nil,
		"also slice by these `names`: model, round, cache, band, request or any label (repeatable)")
	command.Flags().IntSliceVar((*[]int)(&options.Bands), "bands", summary.DefaultBands(),
		"the most prompt `tokens` in each band but the last, for --by band")
	command.Flags().StringVar(&options.Tag, "tag", "", "only the rows of this vantage point's `name`")
	addProbeFlag(command, &options.Probes)
	command.Flags().BoolVar(&eachRow, "rows", false,
		"with --format csv or json, write each request in place of the summary; it reads back as a ledger")
	addOTLP(command, &collector, "")
	command.MarkFlagsMutuallyExclusive("rows", "otlp")
	shown.add(command, view.Report{})
	return command
}

func (a *app) report(ctx context.Context, paths []string, options summary.Options, shown output, collector export.OTLP) error {
	if shown.format.Pictures {
		options.MedianCalls = view.MaxPanels
	}
	var loads loadtest.Collector
	var requests export.Requests
	// Its rows may be old, so the variables alone do not push them.
	pushes := collector.Given != ""
	figures, err := summary.Read(ctx, paths, options, a.meter.Warn, func(row *ledger.Row) {
		loads.Add(row)
		if pushes {
			requests.Add(row)
		}
	})
	if err != nil {
		return err
	}
	report := view.Report{Summary: view.Summary{Summary: figures, Loads: loads.Results()}}
	if pushes {
		a.push(ctx, collector, report, &requests)
	}
	return a.print(shown, report)
}

func (a *app) reportRows(paths []string, options summary.Options, shown output) error {
	if shown.format.Name != "csv" && shown.format.Name != "json" {
		return errors.New("--rows writes each request for a spreadsheet or a program, so it needs --format csv or --format json")
	}
	rows, err := summary.Rows(paths, options, a.meter.Warn)
	if err != nil {
		return err
	}
	return a.print(shown, view.Rows(rows))
}
