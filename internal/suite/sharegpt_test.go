package suite

import (
	"testing"

	"github.com/tokenlag/tokenlag/internal/testkit"
)

func promptsOf(t *testing.T, text string) Work {
	t.Helper()
	return mustProbeWith(t, "prompts_file = 'f'", "f", text).Work()
}

func TestADataSetsConversationAsksUpToItsLastQuestion(t *testing.T) {
	want := promptsOf(t, `{"system": "Be brief.", "messages": [
		{"role": "user", "content": "A river?"}, {"role": "assistant", "content": "The Tay."}, {"role": "user", "content": "Another?"}]}`)
	const system = `{"from": "system", "value": "Be brief."},`
	const turns = `{"from": "human", "value": "A river?"}, {"from": "gpt", "value": "The Tay."}, {"from": "human", "value": "Another?"}`
	for form, text := range map[string]string{
		"with its answer":    `[{"id": "a", "conversations": [` + system + turns + `, {"from": "gpt", "value": "The Dee."}]}]`,
		"cut from a longer":  `{"conversations": [` + system + `{"from": "gpt", "value": "As I said."},` + turns + `]}`,
		"a system key":       `{"system": "Be brief.", "tools": "", "conversations": [` + turns + `]}`,
		"only its turns":     `[` + system + turns + `]`,
		"after an empty one": `{"conversations": []}` + "\n" + `{"conversations": [` + system + turns + `]}`,
		"with the SDKs' keys": `{"system": "Be brief.", "conversation": [{"role": "user", "content": "A river?"},
			{"role": "assistant", "content": "The Tay."}, {"role": "user", "content": "Another?"}, {"role": "assistant", "content": "No."}]}`,
	} {
		wantSameWork(t, form, want, promptsOf(t, text))
	}
}

func TestShareGPTsToolTurnsAreSentAsSuch(t *testing.T) {
	want := promptsOf(t, `{"tools": [{"name": "find", "description": "Finds.", "parameters": {"type": "object"}}], "messages": [
		{"role": "user", "content": "Where?"},
		{"role": "assistant", "tool_calls": [{"id": "call_1", "function": {"name": "find", "arguments": {"order": 7}}}]},
		{"role": "tool", "tool_call_id": "call_1", "content": "Perth"}, {"role": "user", "content": "When?"}]}`)
	got := promptsOf(t, `{"tools": "[{\"name\": \"find\", \"description\": \"Finds.\", \"parameters\": {\"type\": \"object\"}}]",
		"conversations": [{"from": "human", "value": "Where?"},
		{"from": "function_call", "value": "{\"name\": \"find\", \"arguments\": {\"order\": 7}}"},
		{"from": "observation", "value": "Perth"}, {"from": "human", "value": "When?"}]}`)
	wantSameWork(t, "tools", want, got)
}

func TestAnInstructionIsSentWithItsInput(t *testing.T) {
	got := promptsOf(t, `{"instruction": "Translate.", "input": "Guten Tag", "output": "Hello"}`)
	wantSameWork(t, "Alpaca", promptsOf(t, `{"prompt": "Translate.\n\nGuten Tag"}`), got)
}

func TestNoPartOfADataSetsRequestIsDropped(t *testing.T) {
	want := promptsOf(t, `{"system": "Be brief.", "messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yes?"},
		{"role": "user", "content": "Translate.\n\nGuten Tag"}]}`)
	for form, text := range map[string]string{
		"an instruction": `{"system_prompt": "Be brief.", "history": [["Hi", "Yes?"]], "instruction": "Translate.", "context": "Guten Tag"}`,
		"ShareGPT": `{"system_prompt": "Be brief.", "conversations": [{"from": "human", "value": "Hi"}, {"from": "gpt", "value": "Yes?"},
			{"from": "human", "value": "Translate.\n\nGuten Tag"}]}`,
	} {
		wantSameWork(t, form, want, promptsOf(t, text))
	}
}

func TestAFileOfPromptsSaysWhatItLacks(t *testing.T) {
	for text, want := range map[string]string{
		"id,prompt\n1,SECRET\n":                                   "f holds no JSON",
		"\"id\",\"prompt\"\n\"1\",\"SECRET\"\n":                   "f holds no JSON",
		"[\n {\"prompt\": \"SECRET\"},\n]":                        "f:3: this is not JSON",
		`{"conversations": [{"from": "SECRET", "value": "a"}]}`:   `turn 1 needs a "from"`,
		`{"conversations": [{"from": "human"}]}`:                  `turn 1 needs a "value"`,
		`{"conversations": [{"from": "gpt", "value": "SECRET"}]}`: "the user says nothing",
	} {
		_, err := probeWith("prompts_file = 'f'", "f", text)
		testkit.WantError(t, err, want)
		testkit.WantNotIn(t, err.Error(), "SECRET")
	}
}
