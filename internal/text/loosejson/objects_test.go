package loosejson

import (
	"errors"
	"testing"

	"github.com/tidwall/gjson"
)

func TestPythonsNumbersBecomeJSONAndNamesStay(t *testing.T) {
	got := FromPython(`{"a": NaN, "b": [Infinity,-Infinity, NaN], "model": "BaNaNa Infinity"}`)
	if want := `{"a": null, "b": [1e999,-1e999, null], "model": "BaNaNa Infinity"}`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestListsShareOneLimit(t *testing.T) {
	for text, want := range map[string]error{"[1,2,3]": nil, "[1,2,3,4]": ErrTooMany} {
		var list []float64
		decoder := Decoder{MaxListBytes: 6 * 8}
		read := decoder.Reader(&list)
		_, first := read(new(gjson.Parse(text)))
		_, second := read(new(gjson.Parse(text)))
		if first != nil || !errors.Is(second, want) {
			t.Errorf("%s read twice: %v, then %v", text, first, second)
		}
	}
}
