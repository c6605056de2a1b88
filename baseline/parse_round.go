package baseline

import (
	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/text/loosejson"
)

func (p *parser) round(line *gjson.Result) (round storedRound) {
	var confirmation gjson.Result
	round.Samples = p.attempt(line, append(keysOf(&round.Round), loosejson.Field{Key: keyConfirmation, Into: &confirmation}))
	if confirmation.Exists() {
		if samples := p.attempt(&confirmation, nil); len(samples) > 0 {
			round.Second = &gate.Round{Samples: samples}
		}
	}
	if len(round.Samples) == 0 && round.Second == nil {
		p.damaged(line.Index, "a round has no %q", keyTTFT)
	}
	if err := checkFigures(round.Round); err != nil {
		p.damaged(line.Index, "%v", err)
	}
	if len(p.takeUnknown()) > 0 {
		round.verbatim = compact(*line)
	}
	return round
}

// attempt turns the columns of an object back into samples, and reads its other fields too.
func (p *parser) attempt(object *gjson.Result, fields []loosejson.Field) []gate.Sample {
	var servedList gjson.Result
	lists := map[string]*gjson.Result{keyServed: &servedList}
	for _, column := range columns {
		lists[column.key] = new(gjson.Result)
	}
	for key, list := range lists {
		fields = append(fields, loosejson.Field{Key: key, Into: list})
	}
	p.read(p.values.Object(fields...).Read, object)

	n := length(lists[keyTTFT])
	p.samples += n
	if !p.within(lists[keyTTFT], p.samples, maxSamples, "samples") || !p.within(&servedList, length(&servedList), maxSamples, "samples") {
		return nil
	}
	var who []served
	p.read(p.values.Reader(&who), &servedList)
	samples, servedBy := make([]gate.Sample, n), make([]int, n)
	for _, column := range columns {
		p.column(column, lists[column.key], samples, servedBy)
	}
	counting := length(lists[keyRun]) == 0
	for i, index := range servedBy {
		if counting {
			samples[i].Run = i + 1
		}
		if index >= 0 && index < len(who) {
			samples[i].Model, samples[i].Digest, samples[i].Signals = who[index].Model, who[index].Digest, who[index].Signals
		} else if p.err == nil && length(lists[keyServedBy]) > 0 {
			p.damaged(lists[keyServedBy].Index, "%q has no entry %d", keyServed, index)
		}
	}
	if n == 0 {
		return nil
	}
	return samples
}

func (p *parser) column(column column, list *gjson.Result, samples []gate.Sample, servedBy []int) {
	// A Reader is made for one variable, so each sample passes through it.
	var sample storedSample
	read, n := p.values.Reader(column.of(&sample)), 0
	for value := range p.items(list) {
		if n < len(samples) {
			sample = storedSample{samples[n], servedBy[n]}
			if !p.read(read, value) && column.key == keyTTFT {
				p.damaged(value.Index, "expected a number")
			}
			samples[n], servedBy[n] = sample.Sample, sample.servedBy
		}
		n++
	}
	if n > 0 && n != len(samples) {
		p.damaged(list.Index, "%q has %d values and %q has %d", column.key, n, keyTTFT, len(samples))
	}
}

// length stops counting past the limit.
func length(list *gjson.Result) (n int) {
	for range loosejson.Items(*list) {
		n++
		if n > maxSamples {
			break
		}
	}
	return n
}
