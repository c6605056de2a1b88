package metric

import (
	"math"
	"testing"
)

func TestTheWeightsSpendOneAlpha(t *testing.T) {
	sum := 0.0
	for _, m := range Table {
		sum += m.Weight + m.CreepWeight
	}
	if math.Abs(sum-1) > 1e-9 {
		t.Errorf("the weights add up to %v", sum)
	}
}
