package stats

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

func starts(values []float64) []int {
	search := StepSearch{Alpha: 0.001, LeastNoise: 0.1, Matters: func(a, b float64) bool { return math.Abs(a-b) >= 2 }}
	var found []int
	for _, level := range search.Levels(values)[1:] {
		found = append(found, level.Start)
	}
	return found
}

func TestLevels(t *testing.T) {
	type rise struct{ from, to, by int }
	for name, c := range map[string]struct {
		n     int
		rises []rise
		want  []int
	}{
		"one value":                 {1, nil, nil},
		"two values":                {2, []rise{{1, 2, 50}}, nil},
		"steady past many windows":  {1000, nil, nil},
		"a step":                    {30, []rise{{16, 30, 10}}, []int{16}},
		"a step at a window's edge": {200, []rise{{window + 1, 200, 10}}, []int{window + 1}},
		"up and down again":         {30, []rise{{10, 18, 10}}, []int{10, 18}},
		"stairs":                    {40, []rise{{10, 40, 10}, {20, 40, 10}, {30, 40, -30}}, []int{10, 20, 30}},
		"one spike":                 {30, []rise{{10, 11, 500}}, nil},
		"two spikes in a row":       {30, []rise{{10, 12, 500}}, nil},
		"the last two":              {30, []rise{{28, 30, 500}}, nil},
		"the last three":            {30, []rise{{27, 30, 10}}, []int{27}},
		"a spike hides no step":     {30, []rise{{5, 6, 500}, {16, 30, 10}}, []int{16}},
		"a spike before a step":     {30, []rise{{14, 15, 500}, {16, 30, 10}}, []int{16}},
		"a step that starts high":   {30, []rise{{16, 17, 500}, {16, 30, 10}}, []int{16}},
		"a spike in a short series": {11, []rise{{3, 4, 500}, {7, 11, 100}}, []int{7}},
		"too small to matter":       {400, []rise{{200, 400, 1}}, nil},
	} {
		random := rand.New(rand.NewPCG(1, 2))
		values := make([]float64, c.n)
		for i := range values {
			values[i] = 100 + random.NormFloat64()
			for _, r := range c.rises {
				if i >= r.from && i < r.to {
					values[i] += float64(r.by)
				}
			}
		}
		if got := starts(values); !slices.Equal(got, c.want) {
			t.Errorf("%s: steps at %v, want %v", name, got, c.want)
		}
	}
}

func TestLevelsWithoutNoise(t *testing.T) {
	if got := starts([]float64{1, 1, 1, 1, 5, 5, 5}); !slices.Equal(got, []int{4}) {
		t.Errorf("steps at %v, want one at 4", got)
	}
}

func BenchmarkLevels(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		random, values := rand.New(rand.NewPCG(1, 2)), make([]float64, n)
		for i := range values {
			values[i] = random.NormFloat64()
		}
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			for b.Loop() {
				starts(values)
			}
		})
	}
}
