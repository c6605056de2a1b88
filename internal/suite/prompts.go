package suite

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/text/loosejson"
)

// A Sample is the prompts of a prompts_file.
type Sample struct {
	prompts []conversation
	// lines says where in the file each of them starts.
	lines []int
	// digest identifies what they ask, however the file spells it.
	digest string
}

// maxPrompts is as many as the longest round can send.
const maxPrompts = MaxRuns

// usePrompts reads JSON Lines, or one list that holds the same items.
func (p *Probe) usePrompts(name, text string) error {
	items, err := promptItems(name, text)
	if err != nil {
		return err
	}
	p.Sample = &Sample{}
	digest := sha256.New()
	for _, item := range items {
		prompt, err := readPrompt(item.value)
		if errors.Is(err, errNoQuestion) {
			continue
		}
		if err != nil {
			return fmt.Errorf("%s%s: %w", name, item.place, err)
		}
		p.Sample.prompts = append(p.Sample.prompts, prompt)
		p.Sample.lines = append(p.Sample.lines, item.line)
		work := Probe{}.asking(prompt).Work()
		_ = json.NewEncoder(digest).Encode([]any{work.System, work.Messages, work.Tools}) // They came from JSON.
	}
	if len(p.Sample.prompts) == 0 {
		return fmt.Errorf("%s is empty, or the user says nothing in it", name)
	}
	p.Sample.digest = hex.EncodeToString(digest.Sum(nil))
	return nil
}

type promptItem struct {
	value gjson.Result
	// place follows the file's name in a message.
	place string
	line  int
}

// jsonLine matches a line that starts an object or a list, or is one string. A table or plain text has none.
var jsonLine = regexp.MustCompile(`(?m)^\s*([{\[]|"(\\.|[^"\\\n])*"\s*$)`)

// indentedStart shows a file that is one value over many lines, whose fault is not in its first line.
var indentedStart = regexp.MustCompile(`^\s*[\[{]+ *\n`)

func promptItems(name, text string) (items []promptItem, err error) {
	tooMany := fmt.Errorf("%s holds more than the limit of %d prompts: keep a sample, since a round sends one for each run",
		name, maxPrompts)
	// One conversation on a line of its own is a list too, but of messages.
	if !loosejson.NestsDeeper(text, maxNesting) && gjson.Valid(text) && !member(gjson.Get(text, "0"), "role", "from").Exists() {
		for value := range loosejson.Items(gjson.Parse(text)) {
			items = append(items, promptItem{value: *value, place: fmt.Sprintf(", prompt %d", len(items)+1)})
			if len(items) > maxPrompts {
				return nil, tooMany
			}
		}
		return withLines(items, text), nil
	}
	if !jsonLine.MatchString(text) {
		return nil, fmt.Errorf(`%s holds no JSON, which prompts_file needs: write each prompt on a line, as {"prompt": "…"}`, name)
	}
	if indentedStart.MatchString(text) {
		if _, err := parseJSON(name, text, 1); err != nil {
			return nil, err
		}
	}
	number := 0
	for line := range strings.Lines(text) {
		number++
		if strings.TrimSpace(line) == "" {
			continue
		}
		value, err := parseJSON(name, strings.TrimSpace(line), number)
		if err != nil {
			return nil, fmt.Errorf(`%w. Each line is one object, such as {"prompt": "…"}`, err)
		}
		items = append(items, promptItem{value, fmt.Sprintf(":%d", number), number})
		if len(items) > maxPrompts {
			return nil, tooMany
		}
	}
	return items, nil
}

// withLines finds where the items of a list start. Lines cannot tell apart items that share one, so those get their places in the list.
func withLines(items []promptItem, text string) []promptItem {
	line, shared := 1, false
	for i, item := range items {
		before, after, _ := strings.Cut(text, item.value.Raw)
		items[i].line = line + strings.Count(before, "\n")
		line, text = items[i].line+strings.Count(item.value.Raw, "\n"), after
		shared = shared || i > 0 && items[i].line == items[i-1].line
	}
	if shared {
		for i := range items {
			items[i].line = i + 1
		}
	}
	return items
}

func readPrompt(item gjson.Result) (conversation, error) {
	if item.Type == gjson.String && strings.TrimSpace(item.Str) != "" {
		return conversation{messages: []Message{{Role: RoleUser, Content: item.Str}}}, nil
	}
	c, err := readConversation(item)
	if err == nil && c.messages[len(c.messages)-1].Role == RoleAssistant {
		// Logs and training sets end with the answer, which leaves the model nothing to say.
		err = errors.New("the conversation ends with the assistant's answer: remove that last message, so that the model has to write it")
	}
	return c, err
}

// Prompts counts the different requests that the probe takes turns with.
func (p Probe) Prompts() int {
	switch {
	case p.Sample == nil:
		return 1
	case p.Edit != nil && p.Edit.Lines != nil:
		return len(p.Edit.Lines)
	}
	return len(p.Sample.prompts)
}

// ForRun returns the probe as that run sends it. Run n takes a sample's prompt n,
// starting over after the last, and the cold run takes the first. An edit may choose other lines.
func (p Probe) ForRun(run int) Probe {
	if p.Sample == nil {
		return p
	}
	p.Line = max(run-1, 0)%p.Prompts() + 1
	if p.Edit != nil && p.Edit.Lines != nil {
		p.Line = p.Edit.Lines[p.Line-1]
	}
	return p
}

// sampleWork is the work of one prompt, under the hashes of the whole file.
func (p Probe) sampleWork() Work {
	sample, line := p.Sample, max(p.Line, 1)
	p.Sample = nil
	work := p.asking(sample.prompts[line-1]).Work()
	work.FileLine = sample.lines[line-1]
	work.Line, work.whole = line, new(p.asking(conversation{messages: []Message{{Role: RoleUser, Content: sample.digest}}}).Work())
	return work
}

func (p *Probe) alwaysHasTools() bool {
	return len(p.Tools) > 0 || len(shapes[p.Shape].tools) > 0 ||
		p.Sample != nil && !slices.ContainsFunc(p.Sample.prompts, func(c conversation) bool { return len(c.tools) == 0 })
}
