package upstream

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// A request is what a call asks for, in whichever API.
type request struct {
	model  string
	stream bool
	prompt prompt
	// limit is the most tokens to answer with, or 0.
	limit int

	tools []tool
	// mustCall and mayNotCall come from the tool choice, and allowed are the tools that it names.
	mustCall, mayNotCall bool
	allowed              []string
	// steps counts the tool results since the user last spoke.
	steps int

	// schema is the JSON Schema that the answer must fit, if any.
	schema string

	// The rest are particular to one API.
	wantsUsage, logprobs bool
	topLogprobs          int
	messages             string
	asArray, inThread    bool
	toolSet              int
	embedding            *embeddingRequest
}

type tool struct{ name, schema string }

// anyObject is the schema of an answer that must be JSON, and no more.
const anyObject = `{"type":"object","properties":{"answer":{"type":"string"}}}`

// offer adds a tool to the prompt, and to those that may be called if it is a function.
func (r *request) offer(whole gjson.Result, isFunction bool, name, schema gjson.Result) {
	r.prompt.addObject(PartTools, whole)
	if isFunction && name.Str != "" && !r.prompt.overfull {
		r.tools = append(r.tools, tool{name.Str, schema.Raw})
	}
}

// choose takes a tool choice by any vendor's word for it, and the tools that it names.
func (r *request) choose(mode string, names ...string) {
	r.allowed = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	switch strings.ToLower(mode) {
	case "none":
		r.mayNotCall = true
	case "required", "any", "tool", "function":
		r.mustCall = true
	}
}

// want takes the format of the answer, by OpenAI's words for it.
func (r *request) want(format string, schema gjson.Result) {
	if format == "json_schema" || format == "json_object" {
		r.schema = cmp.Or(schema.Raw, anyObject)
		r.prompt.addKey(PartSchema, r.schema)
	}
}

// maxCount keeps a number from a request far from overflow.
const maxCount = 1 << 30

func count(number gjson.Result) int { return int(min(max(number.Num, 0), maxCount)) }

// numberAfter reads a number that this server put into an ID.
func numberAfter(id, label string) int {
	_, digits, _ := strings.Cut(id, label)
	digits, _, _ = strings.Cut(digits, "_")
	number, _ := strconv.Atoi(digits)
	return min(max(number, 0), maxCount)
}

// items yields the elements of an array, or a value that is none as the only one.
func items(value gjson.Result) iter.Seq[gjson.Result] {
	return func(yield func(gjson.Result) bool) {
		if value.IsArray() {
			value.ForEach(func(_, item gjson.Result) bool { return yield(item) })
		} else if value.Type != gjson.Null {
			yield(value)
		}
	}
}

// either returns the first of the members that an object has.
func either(object gjson.Result, names ...string) gjson.Result {
	for _, name := range names {
		if member := object.Get(name); member.Type != gjson.Null {
			return member
		}
	}
	return gjson.Result{}
}
