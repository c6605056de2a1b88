package suite

import (
	"cmp"
	"encoding/json"
	"flag"
	"maps"
	"net/http"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/invopop/jsonschema"

	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/probe/protocol"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/testkit/schema"
)

var update = flag.Bool("update", false, "rewrite "+schema.File)

// choices are the words that a key takes, by its section's type.
var choices = map[string]map[string][]string{
	"Endpoint": {
		"protocol":          protocol.Names(),
		"connections":       {ConnectionsKept, ConnectionsFresh},
		"token_limit_field": {FieldMaxTokens, FieldMaxCompletionTokens},
		"reasoning":         {ReasoningDefault, ReasoningLeast},
		"format":            {FormatSSE, FormatNDJSON, FormatText},
		"history":           {HistorySent, HistoryServer},
	},
	"Setup": {"method": {http.MethodPost, http.MethodGet, http.MethodPut}},
	"Gate": {
		"on_reroute":  {RerouteWarn, RerouteFail},
		"rate_limits": {RateLimitsIgnore, RateLimitsFail},
		"on_change":   {ChangeCompare, ChangeStop},
	},
	"Probe": {
		"shape":       slices.Sorted(maps.Keys(shapes)),
		"cache":       {CacheBust, CacheReuse, CacheCold},
		"tool_choice": {toolChoiceAuto, toolChoiceRequired},
	},
	"Message": {"role": {RoleSystem, RoleUser, RoleAssistant}},
	"Budget":  {"ttft_unit": slices.Sorted(maps.Keys(ttftUnits))},
	"Stage":   {"kind": stageKinds},
	"Load":    {"arrivals": {ArrivalsPoisson, ArrivalsConstant, ArrivalsBurst}},
}

func oneOf(words []string) *jsonschema.Schema {
	choice := &jsonschema.Schema{Type: "string"}
	for _, word := range words {
		choice.Enum = append(choice.Enum, word)
	}
	return choice
}

func anyOf(schemas ...*jsonschema.Schema) *jsonschema.Schema {
	return &jsonschema.Schema{AnyOf: schemas}
}

// namedTables gives a tableHolder a field for each of its tables.
func namedTables(section reflect.Type) (fields []reflect.StructField) {
	holder, holds := reflect.New(section).Interface().(tableHolder)
	if !holds {
		return nil
	}
	for _, name := range holder.tableNames() {
		_, into, _ := holder.namedTable(name)
		fields = append(fields, reflect.StructField{Name: name, Type: reflect.TypeOf(into), Tag: reflect.StructTag(`toml:"` + name + `"`)})
	}
	return fields
}

func durationAsText(field reflect.Type) *jsonschema.Schema {
	if field != reflect.TypeFor[time.Duration]() {
		return nil
	}
	return &jsonschema.Schema{Type: "string", Pattern: "^0$|[0-9] *[A-Za-zµ]", Description: `A number and a unit, such as "1.2s" or "300ms".`}
}

// makeSchema describes the suite as the manual spells it. The reader takes more spellings, and checks more.
func makeSchema() *jsonschema.Schema {
	reflector := jsonschema.Reflector{
		FieldNameTag: "toml", Anonymous: true, ExpandedStruct: true, RequiredFromJSONSchemaTags: true,
		Mapper: durationAsText, AdditionalFields: namedTables,
	}
	made := reflector.Reflect(Suite{})
	made.Title = "tokenlag suite"
	for section, keys := range choices {
		for key, words := range keys {
			made.Definitions[section].Properties.Set(key, oneOf(words))
		}
	}
	metrics := slices.DeleteFunc(limitedMetrics(), func(key string) bool { return strings.HasPrefix(key, metric.StagePrefix) })
	stage := &jsonschema.Schema{Type: "string", Pattern: "^" + regexp.QuoteMeta(metric.StagePrefix) + "."}
	made.Definitions["Limit"].Properties.Set("metric", anyOf(oneOf(metrics), stage))
	made.Definitions["Endpoint"].Properties.Set("control", anyOf(&jsonschema.Schema{Type: "boolean"}, &jsonschema.Schema{Type: "string"}))
	return made
}

func TestTheSchemaIsCurrent(t *testing.T) {
	made, err := json.MarshalIndent(makeSchema(), "", "  ")
	testkit.Must(t, err)
	path := testkit.InRepository(schema.File)
	if *update {
		testkit.WriteFile(t, path, string(made)+"\n")
	}
	if testkit.ReadFile(t, path) != string(made)+"\n" {
		t.Errorf("%s is out of date: run go test ./internal/suite -run Schema -update", schema.File)
	}
}

func TestTheSchemaHasTheReadersKeys(t *testing.T) {
	made := makeSchema()
	var walk func(reflect.Type)
	walk = func(section reflect.Type) {
		switch section.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			walk(section.Elem())
		case reflect.Struct:
			described := cmp.Or(made.Definitions[section.Name()], made)
			if keys := slices.Collect(described.Properties.KeysFromOldest()); !slices.Equal(keys, keysOf(section)) {
				t.Errorf("%s has %q in the schema, and %q for the reader", section.Name(), keys, keysOf(section))
			}
			for _, field := range keyedFields(section) {
				walk(field.Type)
			}
		}
	}
	walk(reflect.TypeFor[Suite]())
}

func TestTheExamplesAndFrozenSuitesFitTheSchema(t *testing.T) {
	for _, pattern := range []string{"examples/*.toml", "examples/*/*.toml", "testdata/v*/*.toml"} {
		paths, err := filepath.Glob(testkit.InRepository(pattern))
		if len(paths) == 0 {
			t.Errorf("nothing matches %s: %v", pattern, err)
		}
		for _, path := range paths {
			if err := schema.Validate(t, testkit.ReadFile(t, path)); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}

func TestTheSchemaAgreesWithTheReader(t *testing.T) {
	for text, valid := range map[string]bool{
		"[gate.ttft]\nfloor = '1ms'":                       true,
		"[gate.speed]\nfloor = '1ms'":                      false,
		"[gate]\ntolerancy = 0.1":                          false,
		"[gate]\nruns = 1.5":                               false,
		"[endpoint]\ncontrol = false\ntimeout = '2 mins'":  true,
		"[endpoint]\ntimeout = 30":                         false,
		"[endpoints.other]\nprotocol = 'grpc'":             false,
		"[[limit]]\nmetric = 'stage.rerank'\nmax = '60ms'": true,
		"[[limit]]\nmetric = 'capacity'\nmin = 40":         true,
		"[[limit]]\nmetric = 'speed'\nmax = 1":             false,
	} {
		_, readErr := Parse("suite", []byte(text), nil)
		if err := schema.Validate(t, text); (err == nil) != valid || (readErr == nil) != valid {
			t.Errorf("%q: the schema says %v, and the reader %v", text, err, readErr)
		}
	}
}
