package view

import (
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/analysis/history"
	"github.com/tokenlag/tokenlag/internal/metric"
)

func TestBisectCommand(t *testing.T) {
	const command = "git bisect start bbbbbbb aaaaaaaaaaaa && git bisect run tokenlag check --against-ref aaaaaaaaaaaa --bisect"
	for name, c := range map[string]struct {
		edit func(*course, *history.Change)
		want string
	}{
		"a step":        {func(*course, *history.Change) {}, command},
		"another suite": {func(c *course, _ *history.Change) { c.Suite = "my app/t.toml" }, command + " --suite 'my app/t.toml'"},
		"under load":    {func(c *course, _ *history.Change) { c.Rounds[1].UnderLoad = true }, command + " --load"},
		"one commit":    {func(c *course, step *history.Change) { step.Commit = c.Rounds[0].Commit }, ""},
		"no commit":     {func(_ *course, step *history.Change) { step.Commit = "bbbbbbb; ls" }, ""},
		"the network":   {func(_ *course, step *history.Change) { step.Where = gate.OnPath }, ""},
		"undone":        {func(_ *course, step *history.Change) { step.Standing = false }, ""},
	} {
		series := course{Series: history.Series{Rounds: []history.Round{{Commit: "aaaaaaaaaaaaaaaa"}, {}}}}
		step := history.Change{Departure: history.Departure{At: 1, Commit: "bbbbbbb", Metric: metric.TTFT}, Standing: true}
		c.edit(&series, &step)
		if got := series.bisectCommand(step); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
