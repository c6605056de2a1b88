package loosejson

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
)

type colour string

type part struct {
	Name    colour     `json:"name,omitempty"`
	Weights []*float64 `json:"weights_g"`
}

type Dated struct {
	Time time.Time `json:"time"`
}

type thing struct {
	Dated
	MaxTokens int                `json:"max_tokens"`
	OK        bool               `json:"ok"`
	Main      *part              `json:"main"`
	Parts     []part             `json:"parts"`
	Stages    map[string]float64 `json:"stages"`
	Hidden    int                `json:"-"`
}

func read(d *Decoder, text string) (value thing, err error) {
	_, err = d.Reader(&value)(new(gjson.Parse(text)))
	return value, err
}

func TestEverySpellingGivesTheSameValue(t *testing.T) {
	want := thing{
		Dated: Dated{time.Date(2026, 12, 25, 5, 0, 0, 0, time.UTC)}, MaxTokens: 8, OK: true,
		Main: &part{Name: "7", Weights: []*float64{new(1.5), nil}}, Parts: []part{{Weights: []*float64{new(2.0)}}}, Stages: map[string]float64{"Queue": 3},
	}
	clean, _ := json.Marshal(want)
	for _, text := range []string{
		string(clean),
		`{"TIME":"2026-12-25 06:00:00+0100", "Max-Tokens":" 8.0", "ok":"True", "main":{"name":7, "weightsG":["1.5",""]},
		  "parts":{"weights_g":2}, "stages":{"Queue":"3","load":null,"prefill":""}, "-":1, "hidden":1, "ok":null}`,
	} {
		if got, err := read(new(Decoder), text); err != nil || !cmp.Equal(want, got) {
			t.Errorf("%s: %v\n%s", text, err, cmp.Diff(want, got))
		}
	}
}

func TestItemsShareNothing(t *testing.T) {
	got, err := read(new(Decoder), `{"parts":[{"name":"a","weights_g":[1,2]},{"weights_g":[3]},null]}`)
	want := []part{{"a", []*float64{new(1.0), new(2.0)}}, {"", []*float64{new(3.0)}}, {}}
	if diff := cmp.Diff(want, got.Parts); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

// In each text, ! stands before the value to blame.
func TestAFaultNamesItsKeyAndPlace(t *testing.T) {
	var manyKeys strings.Builder
	for i := range maxKeys {
		fmt.Fprintf(&manyKeys, `"%d":1,`, i)
	}
	for text, want := range map[string]string{
		`{"maxTokens":!1.5}`:                             "maxTokens: expected a whole number",
		`{"max_tokens":!3e9}`:                            "max_tokens: expected a whole number",
		`{"ok":!"sk-SECRET"}`:                            "ok: expected true or false",
		`{"time":!"today"}`:                              `time: expected a time such as "2026-12-25T05:00:00Z"`,
		`{"main":{"name":![]}}`:                          "main.name: expected a string",
		`{"parts":[{}, {"weights_g":[1, !"NaN"]}]}`:      "parts.weights_g: expected a number, such as 12.5",
		`{"stages":![1]}`:                                "stages: expected an object",
		`{"stages":!{` + manyKeys.String() + `"one":1}}`: "stages: expected an object within the limit of 10000 keys",
	} {
		_, err := read(&Decoder{Lossless: true}, strings.Replace(text, "!", "", 1))
		fault, ok := errors.AsType[*Fault](err)
		if !ok || fault.Key+": "+fault.Error() != want || fault.Offset != strings.Index(text, "!") {
			t.Errorf("%.50s: got %#v, want %q", text, err, want)
		}
	}
}

func TestOnlyALosslessDecoderMindsWhatIsPassedOver(t *testing.T) {
	for text, want := range map[string]string{`{"main":"fp_1"}`: "expected an object", `{"ok":true,"OK":true}`: "the key `OK` stands twice"} {
		if got, err := read(new(Decoder), text); err != nil || got.Main != nil {
			t.Errorf("%s: %+v, %v", text, got, err)
		}
		if _, err := read(&Decoder{Lossless: true}, text); err == nil || err.Error() != want {
			t.Errorf("%s: lossless: %v", text, err)
		}
	}
	d := Decoder{Lossless: true}
	_, err := read(&d, `{"later":null,"ok":true,"parts":[{"deep":[1]}]}`)
	if err != nil || len(d.Unknown) != 2 || d.Unknown[0].Key != "later" || d.Unknown[1].Value.Raw != "[1]" {
		t.Errorf("unknown keys %+v, %v", d.Unknown, err)
	}
}

func TestCut(t *testing.T) {
	for text, want := range map[string]struct {
		pieces string
		err    error
	}{
		"{\"a\":\"}\\\"\"}[NaN]\nnull 7": {"{\"a\":\"}\\\"\"}|[NaN]|\n|null |7|", io.EOF},
		`{} {"a":[`:                      {`{}| |{"a":[`, io.ErrUnexpectedEOF},
		`"a b`:                           {`"a b`, io.ErrUnexpectedEOF},
		`[[]][[[]]]`:                     {`[[]]|[[[`, ErrTooDeep},
		`[1,2,3,4,5][1,2,3,4,56]`:        {`[1,2,3,4,5]|[1,2,3,4,56]`, ErrTooLong},
	} {
		var pieces []string
		var err error
		for source := bufio.NewReader(strings.NewReader(text)); err == nil; {
			var piece string
			piece, err = Cut(source, 11, 2)
			pieces = append(pieces, piece)
		}
		if got := strings.Join(pieces, "|"); got != want.pieces || !errors.Is(err, want.err) {
			t.Errorf("%q: %q, %v", text, got, err)
		}
	}
}

func TestCheck(t *testing.T) {
	for text, want := range map[string]string{
		"{\n}\n": "0 <nil>", "{\n\"a\":": "2 unexpected EOF", "[\n1,\n]": "3 invalid character ']'", "{}\n{}": "2 invalid character '{'",
	} {
		line, err := Check(text)
		if got := fmt.Sprint(line, err); !strings.HasPrefix(got, want) {
			t.Errorf("%q: %s, want %s", text, got, want)
		}
	}
}
