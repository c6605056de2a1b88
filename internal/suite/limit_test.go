package suite

import (
	"testing"

	"github.com/tokenlag/tokenlag/internal/testkit"
)

func limitOf(text string) (Suite, error) {
	return Parse("suite", []byte("[[probe]]\nname = 'chat'\nprompt = 'Hi'\n[[limit]]\n"+text), nil)
}

func TestALimitIsReadAsPeopleTypeIt(t *testing.T) {
	for text, want := range map[string]float64{
		"metric = 'total'\nmax = '4s'":          4000,
		"metric = ' TTFT'\nmax = '1.5 seconds'": 1500,
		"metric = 'errors'\nmax = 0.02":         0.02,
		"metric = 'errors'\nmax = '2 %'":        0.02,
		"metric = 'input_tokens'\nmax = 6000":   6000,
		"metric = 'stage.rerank'\nmax = '80ms'": 80,
		"metric = 'goodput'\nmin = 4.5":         4.5,
		"metric = 'errors'\nmax = 0":            0,
	} {
		file, err := limitOf(text)
		testkit.Must(t, err)
		if got := file.Limits[0].Bound(); got != want {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
}

func TestABadLimitNamesItsMend(t *testing.T) {
	for text, want := range map[string]string{
		"max = '4s'":                                      "every limit needs one of ttft",
		"metric = 'speed'\nmax = '4s'":                    "is not one of ttft",
		"metric = 'stage.'\nmax = '4s'":                   "stage.NAME",
		"metric = 'input_tokens'\nmax = '4s'":             "a plain number",
		"metric = 'total'\nmin = '4s'":                    "write max",
		"metric = 'goodput'\nmax = 4":                     "write min",
		"metric = 'total'":                                "a number and a unit",
		"metric = 'total'\nmax = 4":                       `write max = "4s"`,
		"metric = 'errors'\nmax = 2":                      "for 2% write max = 0.02",
		"metric = 'errors'\nmax = 0.1\npercentile = 95":   "remove it",
		"metric = 'gap'\nmax = '9ms'\npercentile = 0.95":  "for p95 write 95",
		"metric = 'gap'\nmax = '9ms'\nprobes = ['tools']": "choose among `chat`",
	} {
		_, err := limitOf(text)
		testkit.WantError(t, err, want)
	}
}
