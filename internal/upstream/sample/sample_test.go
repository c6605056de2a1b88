package sample

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

const node = `"$ref":"#/$defs/node","$defs":{"node":`

var samples = [][2]string{
	{`true`, `"tok"`},
	{`{"type":"object","properties":{"z":{"type":"boolean"},"a":{"type":"null"},"spare":{}},"required":["z","a"]}`, `{"z":false,"a":null}`},
	{`{"properties":{"b":{"const":9007199254740993},"a":{"enum":["x","y"]}}}`, `{"a":"x","b":9007199254740993}`},
	{`{"type":"ARRAY","minItems":"2","items":{"type":"INTEGER"}}`, `[1,2]`},
	{`{"type":"array","minItems":2,"uniqueItems":true,"items":{"enum":["x","y"]}}`, `["x","y"]`},
	{`{"type":"array","maxItems":0}`, `[]`},
	{`{"prefixItems":[{"type":"string"},{"type":"boolean"}]}`, `["tok",true]`},
	{`{"type":["null","integer"],"exclusiveMinimum":10,"multipleOf":5}`, `15`},
	{`{"type":"integer","maximum":0,"exclusiveMaximum":true}`, `-1`},
	{`{"type":"number","exclusiveMinimum":0,"exclusiveMaximum":1}`, `0.5`},
	{`{"type":"integer","minimum":-9007199254740991,"maximum":9007199254740991}`, `1`},
	{`{"type":"string","minLength":5}`, `"tokkk"`},
	{`{"type":"string","maxLength":2}`, `"to"`},
	{`{"type":"string","format":"date"}`, `"2020-01-01"`},
	{`{"type":"string","pattern":"^(?!x)[A-Z]{2}-\\d+(\\.v\\d)?$","minLength":6}`, `"AA-000"`},
	{`{"type":"string","description":"A code.\n\n{minLength: 4, pattern: \"^A\\\\d+$\"}"}`, `"A000"`},
	{`{"type":"string","description":"A code.\nmin length: 4; pattern: ^A\\d+$."}`, `"A000"`},
	{`{"type":"integer","description":"exclusive minimum: 7; maximum: 9."}`, `8`},
	{`{"anyOf":[{"type":"null"},{"type":"integer"}]}`, `1`},
	{`{"allOf":[{"$ref":"#/$defs/a~1b"},{"properties":{"y":{}},"required":["y"]}],"$defs":{"a/b":{"properties":{"x":{"const":1}},"required":["x"]}}}`, `{"x":1,"y":"tok"}`},
	{`{` + node + `{"required":["children"],"properties":{"children":{"type":"array","items":{"$ref":"#/$defs/node"}}}}}}`, `{"children":[]}`},
	{`{` + node + `{"required":["next"],"properties":{"next":{"anyOf":[{"$ref":"#/$defs/node"},{"type":"null"}]}}}}}`, `{"next":null}`},
	{`{` + node + `{"properties":{"a":{"$ref":"#/$defs/node"},"b":{}}}}}`, `{"b":"tok"}`},
}

func TestValuesFitTheirSchemas(t *testing.T) {
	for _, test := range samples {
		if got, err := Of(test[0]); got != test[1] || err != nil {
			t.Errorf("%s\ngives %s and %v, want %s", test[0], got, err, test[1])
		}
	}
}

func TestSchemasWithoutASmallValueAreRefused(t *testing.T) {
	doubling := `{"$ref":"#/d0","d25":{}`
	for i := range 25 {
		doubling += fmt.Sprintf(`,"d%d":{"minItems":2,"items":{"$ref":"#/d%d"}}`, i, i+1)
	}
	for text, want := range map[string]string{
		`{"$ref":"#"}`:                          "holds itself",
		`{"$ref":"other.json"}`:                 "no path within it",
		`{"$ref":"#/$defs/none"}`:               "no path within it",
		`{"type":"array","minItems":1e18}`:      "larger than 1 MiB",
		`{"allOf":[{"$ref":"#"},{"$ref":"#"}]}`: "deeper than 64",
		doubling + "}":                          "larger than 1 MiB",
	} {
		if _, err := Of(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", text, err, want)
		}
	}
}

func FuzzOf(f *testing.F) {
	for _, test := range samples {
		f.Add(test[0])
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := Of(text); err == nil && (!json.Valid([]byte(got)) || len(got) > MaxBytes) {
			t.Fatalf("%.200s", got)
		}
	})
}
