package baseline

import (
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

func (p *parser) round(value gjson.Result) storedRound {
	unknownBefore := p.unknownKeys
	line := p.object(value)
	round := storedRound{Round: gate.Round{
		ID:    p.string(line.take("round")),
		Time:  p.time(line.take("time")),
		Model: p.string(line.take("model")),
		Request: gate.Request{
			PromptSHA:  p.string(line.take("prompt_sha")),
			RequestSHA: p.string(line.take("request_sha")),
			MaxTokens:  p.count(line.take("max_tokens")),
		},
		Versions: mapOf(p, line.take("versions"), p.string),
		Stages:   mapOf(p, line.take("stages_ms"), p.number),
		Samples:  p.columns(line),
	}}
	confirmation := p.object(line.take("confirmation"))
	round.Confirmation = p.columns(confirmation)

	if len(round.Samples)+len(round.Confirmation) == 0 {
		p.damaged(value, `a round has no "ttft_ms"`)
	}
	if err := checkFigures(round.Round); err != nil {
		p.damaged(value, "%v", err)
	}
	line.rest()
	confirmation.rest()
	if p.unknownKeys > unknownBefore {
		round.verbatim = compact(value)
	}
	return round
}

func (p *parser) time(value gjson.Result) time.Time {
	text := p.string(value)
	parsed, ok := textfile.ParseTime(text)
	if !ok && text != "" {
		p.damaged(value, `expected a time such as "2026-12-25T05:00:00Z"`)
	}
	return parsed
}

// columns turns the lists of a round line back into samples.
func (p *parser) columns(line *object) []gate.Sample {
	var first served
	all := p.served(line.take("served"))
	if len(all) > 0 {
		first = all[0]
	}
	var samples []gate.Sample
	ttfts := line.take("ttft_ms")
	if ttfts.Type != gjson.Null {
		n := strings.Count(ttfts.Raw, ",") + 1
		if p.samples += n; p.within(ttfts, p.samples, maxSamples, "samples") {
			samples = slices.Grow(samples, n)
		}
	}
	for ttft := range p.items(ttfts) {
		if ttft.Type == gjson.Null {
			p.damaged(ttft, "expected a number")
		}
		samples = append(samples, gate.Sample{
			Run: len(samples) + 1, TTFT: p.number(ttft), Model: first.Model, Digest: first.Digest, Signals: first.Signals,
		})
	}
	column := func(key string, set func(*gate.Sample, gjson.Result)) { p.column(line, key, samples, set) }
	column("gen_ms", func(s *gate.Sample, v gjson.Result) { s.Gen = p.optional(v) })
	column("gap_ms", func(s *gate.Sample, v gjson.Result) { s.Gap = p.optional(v) })
	column("stall_ms", func(s *gate.Sample, v gjson.Result) { s.Stall = p.optional(v) })
	column("chunks", func(s *gate.Sample, v gjson.Result) { s.Chunks = p.count(v) })
	column("input_tokens", func(s *gate.Sample, v gjson.Result) { s.InputTokens = p.count(v) })
	column("output_tokens", func(s *gate.Sample, v gjson.Result) { s.OutputTokens = p.count(v) })
	column("failure", func(s *gate.Sample, v gjson.Result) { s.Failure = gate.Failure(p.string(v)) })
	column("run", func(s *gate.Sample, v gjson.Result) { s.Run = p.count(v) })
	column("served_by", func(s *gate.Sample, v gjson.Result) {
		if i := p.count(v); i >= 0 && i < len(all) {
			s.Model, s.Digest, s.Signals = all[i].Model, all[i].Digest, all[i].Signals
		} else {
			p.damaged(v, `"served" has no entry %d`, i)
		}
	})
	return samples
}

func (p *parser) column(line *object, key string, samples []gate.Sample, set func(*gate.Sample, gjson.Result)) {
	list, n := line.take(key), 0
	for value := range p.items(list) {
		if n < len(samples) {
			set(&samples[n], value)
		}
		n++
	}
	if n > 0 && n != len(samples) {
		p.damaged(list, `%q has %d values and "ttft_ms" has %d`, key, n, len(samples))
	}
}

func (p *parser) served(list gjson.Result) (all []served) {
	for value := range p.items(list) {
		p.within(value, len(all), maxSamples, "samples")
		entry := p.object(value)
		all = append(all, served{
			Model:   p.string(entry.take("model")),
			Digest:  p.string(entry.take("digest")),
			Signals: mapOf(p, entry.take("signals"), p.string),
		})
		entry.rest()
	}
	return all
}
