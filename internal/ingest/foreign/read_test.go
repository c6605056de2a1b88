package foreign

import (
	"bufio"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/internal/testkit"
)

// endless repeats a text, so that a reader that meets no limit never returns.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.at:])
	e.at = (e.at + n) % len(e.text)
	return n, nil
}

func readEndless(start, repeated string) error {
	text := io.MultiReader(strings.NewReader(start), &endless{text: repeated})
	_, _, err := Recognize(start + repeated).Read(bufio.NewReaderSize(text, 64<<10))
	return err
}

func TestAnEndlessObjectIsRefused(t *testing.T) {
	err := readEndless(`{"ttfts":[1],"itls":[[]],"generated_texts":["`, strings.Repeat("a", 64<<10))
	testkit.WantError(t, err, "the limit of 160 MiB")
}

func TestTheLimitOnRequestsHoldsOverAllOfAFilesRuns(t *testing.T) {
	run := `{"request_rate":1,"itls":[],"ttfts":[` + strings.Repeat("1,", 9_999) + "1]}\n"
	if err := readEndless("", run); !errors.Is(err, errTooMany) {
		t.Error(err)
	}
}

func TestChunksAreCountedOverAllRequests(t *testing.T) {
	var file reading
	request := Request{Chunks: make([]float64, maxChunks/10)}
	for range 10 {
		testkit.Must(t, file.count(request))
	}
	if err := file.count(request); !errors.Is(err, errTooMany) {
		t.Error(err)
	}
}

func TestALongResultWithSortedKeysIsRecognizedByItsHead(t *testing.T) {
	const start = `{"completed":100,"date":"20260101-120000","duration":9,"endpoint_type":"openai","errors":[""]`
	if tool := Recognize(start + `,"generated_texts":["and so o`); tool == nil || tool.Probe != "vllm" {
		t.Errorf("a head that ends in the answers is of %+v", tool)
	}
	if tool := Recognize(start + "}"); tool != nil {
		t.Errorf("a whole object without timings is of %s", tool.Name)
	}
}
