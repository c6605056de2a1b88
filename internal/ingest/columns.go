package ingest

import (
	"reflect"
	"strings"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/text/loosejson"
	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

// A cellKind is what a column of a table holds.
type cellKind int

const (
	nameCell cellKind = iota
	// wordCell is one of a few words, so that "NA" there means none.
	wordCell
	numberCell
	flagCell
	timeCell
	// maybeTimeCell stands under a heading that is not ours, so a table whose cell cannot be read still opens.
	maybeTimeCell
	// jsonCell is a whole list or object.
	jsonCell
)

// A column is a key of Row. A heading such as labels.region or load.rate names a part of one.
type column struct {
	key, part string
	kind      cellKind
}

var rowFields = loosejson.FieldsOf(new(ledger.Row))

// columnOf reports false for a heading that names nothing in a Row.
func columnOf(heading string) (column, bool) {
	heading = strings.NewReplacer("(", "", ")", "", "[", "", "]", "").Replace(heading) // as in "TTFT (ms)"
	key, part, _ := strings.Cut(heading, ".")
	field, known := fieldNamed(rowFields, key)
	if !known || part == "" {
		return column{key: field.Key, kind: kindOf(field.Into)}, known
	}
	switch container := reflect.TypeOf(field.Into).Elem(); {
	case container.Kind() == reflect.Map:
		return column{field.Key, part, kindOf(reflect.New(container.Elem()).Interface())}, true
	case container.Kind() == reflect.Pointer && container.Elem().Kind() == reflect.Struct:
		inner, known := fieldNamed(loosejson.FieldsOf(reflect.New(container.Elem()).Interface()), part)
		return column{field.Key, inner.Key, kindOf(inner.Into)}, known
	}
	return column{}, false
}

func fieldNamed(fields []loosejson.Field, name string) (loosejson.Field, bool) {
	name = textfile.FoldKey(name)
	for _, field := range fields {
		if textfile.FoldKey(field.Key) == name {
			return field, true
		}
	}
	return loosejson.Field{}, false
}

func kindOf(into any) cellKind {
	switch into.(type) {
	case *string:
		return nameCell
	case *ledger.Arm, *ledger.ErrorKind:
		return wordCell
	case *int, *float64, *ledger.Optional[int], *ledger.Optional[float64]:
		return numberCell
	case *bool, *ledger.Optional[bool]:
		return flagCell
	case *time.Time:
		return timeCell
	default:
		return jsonCell
	}
}
