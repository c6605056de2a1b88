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
		return b.throughRelay(ctx, s, &result, fmt.Sprint(b.appStreams, " streams"), manyPath, b.appLoad()...)
	})
	if err != nil {
		return err
	}
	if err := b.scriptedModel(ctx, plain, &result); err != nil {
		return err
	}
	result.print("Behind an app")
	return nil
}

// appLoad returns the bare reader's arguments that keep the app's streams open. The rate is a little higher than they need,
// which spreads their chunks over the gap. Otherwise every chunk of every stream is due at the same instant.
func (b *bench) appLoad() []string {
	rate := rateFor(b.appStreams + 1)
	return []string{"-count", strconv.Itoa(int(rate * b.duration.Seconds())), "-rate", fmt.Sprint(rate)}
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

func (b *bench) scriptedModel(ctx context.Context, s setting, result *table) error {
	script := suite.Upstream{TTFT: manyScript.TTFT, Gap: manyScript.Gap, Tokens: manyScript.Chunks}
	model, err := upstream.Start(script, upstream.Network{})
	if err != nil {
		return err
	}
	defer model.Close()
	s.url = model.URL()
	for range b.passes {
		if err := b.bareReading(s, "/v1", b.appLoad()...).execute(ctx); err != nil {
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
	result.judge(p99 <= 1, fmt.Sprint(b.appStreams, " streams"), aim, median, p99, len(late))
	return nil
}
