package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tokenlag/tokenlag/internal/export"
	"github.com/tokenlag/tokenlag/internal/render"
)

func addOTLP(command *cobra.Command, to *export.OTLP, byDefault string) {
	command.Flags().StringVar(&to.Given, "otlp", "", "also push the figures to the OpenTelemetry collector at this `URL`, over HTTP"+byDefault)
}

// push only warns of a failure, which says nothing of the endpoint.
func (a *app) push(ctx context.Context, to export.OTLP, result render.Measured, requests *export.Requests) {
	if sent, err := to.Push(ctx, result.Gauges(), requests); err != nil {
		a.meter.Warn("the figures were not pushed: " + err.Error())
	} else {
		a.meter.Say(sent)
	}
}
