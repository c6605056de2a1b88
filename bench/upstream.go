package main

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/tokenlag/tokenlag/internal/stats"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

// relayRequests are sent one after another in each pass.
const relayRequests = 15

// behindAnApp times the model of [upstream]. It runs in this process, as it does in tokenlag's, and the bare reader plays the app.
func (b *bench) behindAnApp(ctx context.Context) error {
	var result table
	plain := setting{transport: transports[0]}
	err := b.withServer(ctx, plain, func(s setting) error {
		if err := b.throughRelay(ctx, s, &result, "one stream", onePath, "-count", strconv.Itoa(relayRequests)); err != nil {
			return err
		}
		for _, load := range b.appLoads() {
			if err := b.throughRelay(ctx, s, &result, load.name, manyPath, load.args...); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, load := range b.appLoads() {
		if err := b.scriptedModel(ctx, plain, &result, load); err != nil {
			return err
		}
	}
	result.print("Behind an app")
	return nil
}

// An appLoad is a way to keep the app's streams open, with the bare reader's arguments for it.
type appLoad struct {
	name string
	args []string
}

// appLoads returns the worst case and the best. At the rate that the streams need, every chunk of every stream is due
// at the same instant. A little more spreads the chunks evenly over the gap.
func (b *bench) appLoads() []appLoad {
	at := func(rate float64) []string {
		return []string{"-count", strconv.Itoa(int(rate * b.duration.Seconds())), "-rate", fmt.Sprint(rate)}
	}
	return []appLoad{
		{fmt.Sprint(b.appStreams, " streams, chunks due at one instant"), at(rateFor(b.appStreams))},
		{fmt.Sprint(b.appStreams, " streams, chunks spread evenly"), at(rateFor(b.appStreams + 1))},
	}
}

func (b *bench) throughRelay(ctx context.Context, s setting, result *table, name, path string, load ...string) error {
	relay, err := upstream.Start(suite.Upstream{URL: s.url + path}, upstream.Network{})
	if err != nil {
		return err
	}
	defer relay.Close()
	direct := b.bareReading(s, path, load...)
	s.url = relay.URL()
	relayed := b.bareReading(s, "/v1", load...)
	relayed.name += ", through the relay"
	if err := b.takeTurns(ctx, b.passes, direct, relayed); err != nil {
		return err
	}
	result.add(name, direct, relayed)
	added := relayed.ttftError(0.5) - direct.ttftError(0.5)
	result.judge(added <= 0.5, name, "the relay adds at most 0.5 ms to the median first token: %.2f ms", added)
	return nil
}

func (b *bench) scriptedModel(ctx context.Context, s setting, result *table, load appLoad) error {
	script := suite.Upstream{TTFT: manyScript.TTFT, Gap: manyScript.Gap, Tokens: manyScript.Chunks}
	model, err := upstream.Start(script, upstream.Network{})
	if err != nil {
		return err
	}
	defer model.Close()
	s.url = model.URL()
	for range b.passes {
		if err := b.bareReading(s, "/v1", load.args...).execute(ctx); err != nil {
			return err
		}
	}
	var late []float64
	for _, call := range model.Calls(time.Time{}, time.Time{}) {
		first := call.Start.Add(script.TTFT)
		last := first.Add(time.Duration(script.Tokens-1) * script.Gap)
		late = append(late, call.First.Sub(first).Seconds()*1000, call.End.Sub(last).Seconds()*1000)
	}
	late = sizes(late)
	median, p99 := stats.Quantile(late, 0.5), stats.Quantile(late, 0.99)
	const aim = "the scripted model keeps its first tokens and ends to 1 ms: %.2f ms at the median and %.2f ms at p99, of %d"
	result.judge(p99 <= 1, load.name, aim, median, p99, len(late))
	return nil
}
