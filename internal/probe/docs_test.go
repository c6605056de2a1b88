package probe

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/tokenlag/tokenlag/internal/probe/protocol"
	"github.com/tokenlag/tokenlag/internal/suite"
)

func matchesIn(t *testing.T, page, pattern string) [][]string {
	t.Helper()
	text, err := os.ReadFile("../../docs/" + page)
	if err != nil {
		t.Fatal(err)
	}
	return regexp.MustCompile(pattern).FindAllStringSubmatch(string(text), -1)
}

func codeBlocks(t *testing.T, page, language string) (blocks []string) {
	t.Helper()
	for _, match := range matchesIn(t, page, "(?s)```"+language+"\n(.*?)```") {
		blocks = append(blocks, match[1])
	}
	return blocks
}

func documentedSuites(t *testing.T, page string) (suites []suite.Suite) {
	t.Helper()
	for _, block := range codeBlocks(t, page, "toml") {
		parsed, err := suite.Parse(page, []byte(block), os.ReadFile)
		if err != nil {
			t.Fatal(err)
		}
		suites = append(suites, parsed)
	}
	return suites
}

func TestTheManualHasAnAddressOrASuiteForEachProtocol(t *testing.T) {
	protocols := map[string]bool{}
	for _, row := range matchesIn(t, "endpoints.md", "(?m)^\\| `([a-z]+)` \\| `(http[^`]+)`") {
		name, address := row[1], row[2]
		client, err := NewClient(suite.Endpoint{URL: address, Model: "m"}, testKey, func(string) string { return "set" })
		if err != nil {
			t.Fatal(err)
		}
		if inferred := client.api.Protocol.Name; inferred != name {
			t.Errorf("%s is taken for %s, and the manual says %s", address, inferred, name)
		}
		protocols[name] = true
	}
	for _, documented := range slices.Concat(documentedSuites(t, "endpoints.md"), documentedSuites(t, "measures.md")) {
		client, err := NewClient(documented.Endpoint, testKey, func(string) string { return "set" })
		if err != nil {
			t.Fatal(err)
		}
		for _, probe := range documented.Probes {
			if err := client.Check(probe); err != nil {
				t.Error(err)
			}
			protocols[client.api.Protocol.Name] = true
		}
	}
	if got := strings.Join(slices.Sorted(maps.Keys(protocols)), " "); got != strings.Join(slices.Sorted(slices.Values(protocol.Names())), " ") {
		t.Errorf("the manual covers %s", got)
	}
}

func TestTheManualsCustomSuiteReadsItsStream(t *testing.T) {
	suites, stream := documentedSuites(t, "endpoints.md"), codeBlocks(t, "endpoints.md", "text")[0]
	custom := suites[len(suites)-1]
	synctest.Test(t, func(t *testing.T) {
		client := serve(t, script(write{200 * ms, stream})).client(t, custom.Endpoint, "", map[string]string{"TENANT_ID": "7"})
		checkRow(t, mustSend(t, client, custom.Probes[0]), `{"chunks_ms":[200,200],"served_model":"rag-v7","cache":"bust"}`)
	})
}
