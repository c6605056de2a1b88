package gate_test

import (
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/finding"
)

// The pairs' estimate of the new wait lies below the stage here, though every measured wait is above it.
func TestAStageThatTakesNearlyAllTheWaitIsNamed(t *testing.T) {
	t.Parallel()
	base := exactRuns(12, func(s *gate.Sample) { s.TTFT = 300 }, oneIn(3, waitTimes(1.5)))
	head := exactRuns(12, func(s *gate.Sample) { s.TTFT = 2010 })
	base.Stages, head.Stages = map[string]float64{"retrieval": 290}, map[string]float64{"retrieval": 2000}
	result := gate.Compare([]gate.Probe{beside(base, head)}, gate.DefaultOptions()).Probes[0]
	if grown, named := result.Evidence.Finding.(finding.StageGrew); !named || grown.Name != "retrieval" {
		t.Errorf("got %+v", result.Evidence.Finding)
	}
}
