package action

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/internal/action/runner"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// describeMoves names each address to which the unmerged suite sends a key or a request otherwise than the merged one does.
func (s *step) describeMoves(ctx context.Context, own suite.Suite, merged source) (sentences []string) {
	known, err := merged.files(ctx).ReadEndpoints(s.in.suite)
	if err != nil {
		known = suite.Default()
	}
	if given := s.in.choices.URL; given != "" {
		known.Endpoint.URL, own.Endpoint.URL = given, given
	}
	if sentences = moves(known, own); len(sentences) > 0 && err != nil && !errors.Is(err, fs.ErrNotExist) {
		sentences = append(sentences, fmt.Sprintf("The suite of %s could not be read, so every address counts as new.", merged.name))
	}
	return sentences
}

// warnOfMoves stands in for the comment in a run that writes none.
func (s *step) warnOfMoves(ctx context.Context, own suite.Suite, merged source) {
	if comments := s.in.mode == modeCheck && s.run.Change != nil && s.in.comment != never; comments || s.api == nil {
		return
	}
	if sentences := s.describeMoves(ctx, own, merged); len(sentences) > 0 {
		s.annotate(runner.Warning, strings.Join(sentences, "\n"))
	}
}

// moves compares every key that is not known to be harmless, so a key that is added later is covered too.
func moves(before, after suite.Suite) (sentences []string) {
	probes := after.ProbesToSend()
	for _, now := range after.EndpointsOf(probes) {
		was := before.EndpointOf(suite.Probe{Endpoint: now.Name})
		was, now = withKeyNamed(was, before), withKeyNamed(now, after)
		keys, addresses := changedKeys(destination(was), destination(now)), addressesIn(now)
		switch {
		case len(addresses) == 0, len(keys) == 0 && slices.Equal(addressesIn(was), addresses):
		case was.URL == "":
			sentences = append(sentences, fmt.Sprintf("This pull request adds %s, whose requests and credentials go to %s.",
				safe.Code(now.Section()), codeAll(addresses)))
		default:
			sentences = append(sentences, fmt.Sprintf("This pull request changes %s of %s, whose requests and credentials go to %s.",
				safe.CodeList(changedKeys(was, now)), safe.Code(now.Section()), codeAll(addresses)))
		}
	}
	for _, old := range before.ProbesToSend() {
		i := slices.IndexFunc(probes, func(p suite.Probe) bool { return p.Name == old.Name })
		if i >= 0 && probes[i].Endpoint != old.Endpoint {
			now := after.EndpointOf(probes[i])
			sentences = append(sentences, fmt.Sprintf("This pull request moves %s to %s, at %s.",
				safe.Code(old.Name), safe.Code(now.Section()), safe.Code(now.ShownURL())))
		}
	}
	return sentences
}

// withKeyNamed spells out the default key, which [endpoint] gains when another endpoint gives it up.
func withKeyNamed(endpoint suite.Endpoint, file suite.Suite) suite.Endpoint {
	if endpoint.Name == "" && file.TakesDefaultKey() {
		endpoint.APIKeyEnv = suite.DefaultKeyVariable
	}
	return endpoint
}

func changedKeys(before, after suite.Endpoint) (keys []string) {
	was, now := reflect.ValueOf(before), reflect.ValueOf(after)
	for i := range was.NumField() {
		key := was.Type().Field(i).Tag.Get("toml")
		if key != "" && key != "-" && !reflect.DeepEqual(was.Field(i).Interface(), now.Field(i).Interface()) {
			keys = append(keys, key)
		}
	}
	return keys
}

// addressesIn returns every URL of an endpoint. One in a header or in extra_body can steer a gateway.
func addressesIn(endpoint suite.Endpoint) (addresses []string) {
	encoded, _ := json.Marshal(endpoint) // The reader has refused what JSON cannot hold.
	values := json.NewDecoder(bytes.NewReader(encoded))
	for token, err := values.Token(); err == nil; token, err = values.Token() {
		text, _ := token.(string)
		if address := (suite.Endpoint{URL: text}).ShownURL(); address != "" && !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// codeAll is safe.CodeList without its limit, which would let harmless addresses push one out of sight.
func codeAll(names []string) string {
	coded := make([]string, len(names))
	for i, name := range names {
		coded[i] = safe.Code(name)
	}
	return strings.Join(coded, " and ")
}
