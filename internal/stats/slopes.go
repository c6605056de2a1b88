package stats

import (
	"math"

	"gonum.org/v1/gonum/stat"
)

// splitSlopes halves each level that is really a slope. The test for a step
// takes a slope for noise, and so would pass over a steep one.
func (s StepSearch) splitSlopes(values []float64, levels []Level) []Level {
	var split []Level
	for _, whole := range levels {
		if middle := (whole.Start + whole.End) / 2; middle-whole.Start >= 2*Lasting {
			first, second := s.level(values, whole.Start, middle), s.level(values, middle, whole.End)
			lasts := s.Brief == nil || !s.Brief(whole.Start, middle)
			matters := lasts && s.Matters(first.Centre, second.Centre)
			if matters && s.slopeChance(values[whole.Start:whole.End]) <= s.bar && gradual(values, first, second) {
				split = append(split, first, second)
				continue
			}
		}
		split = append(split, whole)
	}
	return split
}

// slopeChance is the two-sided p-value of the values being level.
func (s StepSearch) slopeChance(values []float64) float64 {
	slope, offsets := fitSlope(values)
	around, n := s.level(offsets, 0, len(offsets)), float64(len(values))
	memory := sharedMemory(around, around)
	return 2 * Tail(math.Abs(slope)/around.Noise/math.Sqrt(12/(n*n*n-n)*(1+memory)/(1-memory)), n-2)
}

// gradual reports whether a slope fits the values of two levels clearly better than the step between them.
func gradual(values []float64, before, after Level) bool {
	const clearly = 0.75
	_, offsets := fitSlope(values[before.Start:after.End])
	offSlope, offStep := 0.0, 0.0
	for _, level := range []Level{before, after} {
		for i := level.Start; i < level.End; i++ {
			offSlope, offStep = offSlope+math.Abs(offsets[i-before.Start]), offStep+math.Abs(values[i]-level.Centre)
		}
	}
	return offSlope < clearly*offStep
}

// fitSlope returns the rise from one value to the next by least squares, and how far each lies off that line.
func fitSlope(values []float64) (slope float64, offsets []float64) {
	offsets = make([]float64, len(values))
	for i := range offsets {
		offsets[i] = float64(i)
	}
	start, slope := stat.LinearRegression(offsets, values, nil, false)
	for i, value := range values {
		offsets[i] = value - start - slope*float64(i)
	}
	return slope, offsets
}
