package identity_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/tokenlag/tokenlag/internal/identity"
)

// model is the fingerprint of a steady 32-bit server, with its logprobs moved by shift.
func model(shift float64, changes ...func(*identity.Fingerprint)) identity.Fingerprint {
	top := identity.Top{"a": -0.31 + shift, "b": -1.93 - shift, "c": -2.87 + shift, "d": -3.59 - shift, "e": -4.31 + shift}
	fingerprint := identity.Fingerprint{
		Model: "m", Template: 12, Tokens: map[string]int{"code": 30, "digits": 40},
		Logprobs: identity.Summarize(map[string][]identity.Top{"x": {top, top, top}}),
	}
	for _, change := range changes {
		change(&fingerprint)
	}
	return fingerprint
}

func listing(size string) func(*identity.Fingerprint) {
	return func(f *identity.Fingerprint) { f.Listed = map[string]string{identity.FactBytes: size} }
}

func named(id string) func(*identity.Fingerprint) {
	return func(f *identity.Fingerprint) { f.Model = id }
}

func counting(code int) func(*identity.Fingerprint) {
	return func(f *identity.Fingerprint) { f.Tokens["code"] = code }
}

func remote(f *identity.Fingerprint)         { f.Remote = true }
func coarse(f *identity.Fingerprint)         { f.Coarse = true }
func longerTemplate(f *identity.Fingerprint) { f.Template = 40 }
func noLogprobs(f *identity.Fingerprint)     { f.Logprobs = identity.Logprobs{} }

type prints = []identity.Fingerprint

func TestWhatCountsAsASwap(t *testing.T) {
	const listed, tokenizer, logprobs = identity.SignListed, identity.SignTokenizer, identity.SignLogprobs
	for name, c := range map[string]struct {
		reference, taken prints
		want             []identity.Sign
	}{
		"nothing changed":                    {prints{model(0)}, prints{model(0)}, nil},
		"a rounding error":                   {prints{model(0)}, prints{model(0.001)}, nil},
		"a small shift on a steady server":   {prints{model(0)}, prints{model(0.05)}, []identity.Sign{logprobs}},
		"that, with the same weights listed": {prints{model(0, listing("1"))}, prints{model(0.05, listing("1"))}, nil},
		"a large one, with the same listed":  {prints{model(0, listing("1"))}, prints{model(0.5, listing("1"))}, []identity.Sign{logprobs}},
		"a small shift in 16 bits":           {prints{model(0, coarse)}, prints{model(0.5, coarse)}, nil},
		"a large shift in 16 bits":           {prints{model(0, coarse)}, prints{model(1.5, coarse)}, []identity.Sign{logprobs}},
		"a remote server, barely known":      {prints{model(0)}, prints{model(0.5, remote)}, nil},
		"a remote server, known as steady":   {slices.Repeat(prints{model(0)}, 5), prints{model(0.05, remote)}, []identity.Sign{logprobs}},
		"a shift like those between rounds":  {prints{model(0), model(0.1)}, prints{model(0.3)}, nil},
		"other weights listed":               {prints{model(0, listing("1"))}, prints{model(0, listing("2"))}, []identity.Sign{listed}},
		"a list that is now hidden":          {prints{model(0, listing("1"))}, prints{model(0)}, nil},
		"another tokenizer":                  {prints{model(0)}, prints{model(0, counting(36))}, []identity.Sign{tokenizer}},
		"an estimate, rounded otherwise":     {prints{model(0)}, prints{model(0, counting(31))}, nil},
		"another template":                   {prints{model(0)}, prints{model(2, longerTemplate)}, nil},
		"that and another tokenizer":         {prints{model(0)}, prints{model(2, longerTemplate, counting(36))}, []identity.Sign{tokenizer}},
		"a swap after that was recorded":     {prints{model(0), model(2, longerTemplate)}, prints{model(0, longerTemplate)}, []identity.Sign{logprobs}},
		"another ID":                         {prints{model(0)}, prints{model(2, named("n"))}, nil},
		"the ID in capitals":                 {prints{model(0)}, prints{model(2, named("M"))}, []identity.Sign{logprobs}},
		"cleared by asking again":            {prints{model(0)}, prints{model(2), model(0)}, nil},
		"asking again got no logprobs":       {prints{model(0)}, prints{model(2), model(0, noLogprobs)}, []identity.Sign{logprobs}},
		"no reference":                       {nil, prints{model(2)}, nil},
	} {
		var got []identity.Sign
		if swap := (identity.Rule{}).Compare(c.reference, c.taken).Swap; swap != nil {
			got = swap.Signs
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: the signs that changed are %v, want %v", name, got, c.want)
		}
	}
}

func TestTheEvidenceOfASwap(t *testing.T) {
	swapped := model(0.25, listing("2"), counting(36))
	got := identity.Rule{}.Compare(prints{model(0, listing("1"))}, prints{swapped, swapped}).Swap
	want := &identity.Swap{
		Model: "m", Signs: []identity.Sign{identity.SignListed, identity.SignTokenizer, identity.SignLogprobs},
		Listed: []identity.Change[string]{{Name: "bytes", Baseline: "1", Current: "2"}},
		Tokens: []identity.Change[int]{{Name: "code", Baseline: 30, Current: 36}},
		Shift:  0.25, Limit: 0.006, Confirmed: true,
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestSummarize(t *testing.T) {
	usual := identity.Top{"a": -0.25, "b": -1.5, "c": -3, "d": -4.125, "e": -5}
	tied := identity.Top{"a": -0.25, "b": -1.5, "c": -3, "d": -4.125, "0": -5}
	blip := identity.Top{"z": -0.01, "y": -7.3}
	steady := identity.Summarize(map[string][]identity.Top{"x": {usual, usual, usual}})
	if !steady.Coarse || steady.Spread != 0 || model(0).Coarse {
		t.Errorf("only logprobs an eighth apart are coarse, and these have no spread: %+v", steady)
	}
	if got := identity.Summarize(map[string][]identity.Top{"x": {usual, tied, usual}}); !reflect.DeepEqual(got, steady) {
		t.Errorf("tokens that tie for the last place changed the summary to %+v", got)
	}
	if got := identity.Summarize(map[string][]identity.Top{"x": {usual, blip, usual}}); !reflect.DeepEqual(got.Top, steady.Top) || got.Spread == 0 {
		t.Errorf("one odd answer must widen the spread and leave the typical answer alone: %+v", got)
	}
}
