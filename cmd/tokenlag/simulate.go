package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/words"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

func (a *app) simulateCommand() *cobra.Command {
	config := upstream.Config{TTFT: 200 * time.Millisecond, Gap: 10 * time.Millisecond}
	var listen, jitter string
	command := &cobra.Command{
		Use:     "simulate",
		GroupID: groupOther,
		Short:   "Serve a simulated endpoint with the timings you choose",
		Long: `Serve the scripted model until interrupted. It speaks OpenAI's Chat Completions, Responses and
embeddings, Anthropic's Messages and Gemini. It prints its base URL on stdout once it is listening.`,
		Example: "  tokenlag simulate --ttft 400ms --gap 20ms --jitter 0.1 --model my-model\n  tokenlag simulate --listen 127.0.0.1:0 --slots 4",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			if config.Jitter, err = parseJitter(jitter, config.TTFT); err != nil {
				return err
			}
			return a.simulate(command.Context(), listen, config)
		},
	}
	flags := command.Flags()
	flags.StringVar(&listen, "listen", "127.0.0.1:8080", "the `address` to listen on; port 0 picks a free one, and a bare port is on loopback")
	flags.Var(duration(&config.TTFT), "ttft", "time to the first content")
	flags.Var(duration(&config.Gap), "gap", "time between chunks")
	flags.StringVar(&jitter, "jitter", "0", "`spread` of each request's TTFT and gap: a share such as 0.1, or a time such as 20ms of the TTFT")
	flags.StringVar(&config.Model, "model", "", "the model `ID` in the answers (default: the one asked for)")
	flags.StringVar(&config.Weights, "weights", "a",
		"`name` of the made-up weights behind the logprobs: another one is a swap under the same ID, and \"\" serves none")
	flags.Float64Var(&config.LogprobNoise, "logprob-noise", 0,
		"`spread` of the logprobs from one answer to the next; a hosted model has about 0.2")
	flags.IntVar(&config.Chunks, "chunks", upstream.DefaultChunks, "chunks in an answer, unless max_tokens is lower")
	flags.IntVar(&config.Slots, "slots", 0, "answers produced at once, while the rest queue (default: no limit)")
	flags.Var(duration(&config.PerPromptToken), "per-token", "time added to TTFT for each prompt token that is not cached")
	flags.BoolVar(&config.Cache, "cache", false, "cache the starts of prompts, as the vendor of each API does")
	flags.IntVar(&config.ToolSteps, "tool-steps", 0, "tool calls before the answer, where a request offers tools")
	flags.Var(duration(&config.Stall), "stall", "one pause halfway through each answer")
	flags.Var(duration(&config.UsageDelay), "usage-delay", "time from the last content to the usage and the end")
	flags.Var(duration(&config.PathDelay), "path-delay", "time added to every route, GET /v1/models too, as a network or a gateway adds it")
	flags.Float64Var(&config.FailShare, "fail-share", 0, "`share` of requests that fail, from 0 to 1")
	flags.IntVar(&config.FailStatus, "fail-status", 500, "the HTTP `status` of those failures")
	flags.BoolVar(&config.ServerTiming, "server-timing", false, "report queue and prefill in a Server-Timing header")
	flags.StringVar(&config.Key, "require-key", "", "refuse requests without this made-up `key`")
	flags.Uint64Var(&config.Seed, "seed", 1, "seed of the jitter, the noise and the failures")
	return command
}

func (a *app) simulate(ctx context.Context, address string, config upstream.Config) error {
	address, err := upstream.Address(address)
	if err := cmp.Or(config.Check(), err); err != nil {
		return err
	}
	listener, err := a.listen("tcp", address)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	url := upstream.URL(listener)
	a.meter.Say("This endpoint is simulated: its timings follow a script, and no model is behind it. Ctrl-C stops it.")
	a.meter.Say("Try: tokenlag probe --url " + url + " --model simulated")
	fmt.Fprintln(a.stdout, url)
	server := upstream.New(config)
	if err := server.Serve(ctx, listener); err != nil {
		return err
	}
	a.meter.Say("Stopped after " + words.Plural(server.Requests(), "request") + ".")
	return nil
}

func parseJitter(text string, ttft time.Duration) (float64, error) {
	share, err := strconv.ParseFloat(text, 64)
	if spread, notTime := suite.ParseDuration(text); err != nil && notTime == nil {
		share, err = float64(spread)/float64(max(ttft, 1)), nil
	}
	if err != nil || !(share >= 0 && share <= 2) {
		return 0, fmt.Errorf("--jitter is %q, but must be a share from 0 to 2, such as 0.1, or a time up to twice --ttft, such as 20ms", text)
	}
	return share, nil
}
