package action

import (
	"io"
	"strings"
)

// flagPhrases pairs the words of messages that name a flag with those for a workflow, which has
// inputs. They are whole phrases, so that commands to paste and a server's own words stay as they are.
var flagPhrases = []string{
	", or pass --url", ", or the `url` input",
	", or pass --model", ", or the `model` input",
	", or --url", ", or the `url` input",
	"or pass --url and --model (or set CHAT_URL and MODEL_ID)", "or set the `url` and `model` inputs",
	" (or --url)", " (or the `url` input)",
	" (or --model)", " (or the `model` input)",
	"check --against-model", "check the `against-model` input",
	"and --against-model", "and the `against-model` input",
	"in --against-key-env", "in the `against-api-key` input",
	"check --against", "check the `against` input",
	"and --against", "and the `against` input",
	"in --against", "in the `against` input",
	"with fewer --runs", "with a lower `runs` input",
	" (`--runs 30`)", " (in the suite, or the input)",
	"with `--reset`", "with `reset: true`",
	"`--history`, or the Action's `history-branch`, adds", "The input `history-branch` adds",
	"of their own, with `--tag`", "of their own, with the `tag` input",
	"name it with `--round`, or give it", "give it",
	"so pick one with --round", "so give the `ledger` input only one of them",
	"`--by model` sets", "`tokenlag report --by model` on the ledger sets",
	"`--by request` sets", "`tokenlag report --by request` on the ledger sets",
	"`--format csv` has", "`tokenlag report --format csv` on the ledger has",
	"probes, with --probe ", "probes, with ",
	" or the input `probes`", " in the input `probes`",
	"raise --rate or --duration", "raise the suite's rate or duration",
	"or add machines with --shard", "or offer less load",
	"the others with --probe", "the others with the `probes` input",
	"; `tokenlag probe --out FILE` writes a round", "; a step with `mode: probe` writes a round",
	"; `tokenlag record` needs", "; `mode: record` needs",
	"run `tokenlag check` again", "run the job again",
}

// inInputsTerms rewrites a message of the packages that the command line shares.
var inInputsTerms = strings.NewReplacer(flagPhrases...).Replace

// rewordingWriter does that to a log. Each write must be whole lines.
type rewordingWriter struct{ to io.Writer }

func (w rewordingWriter) Write(text []byte) (int, error) {
	_, err := io.WriteString(w.to, inInputsTerms(string(text)))
	return len(text), err
}
