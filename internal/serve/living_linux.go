package serve

import (
	"bytes"
	"os"
	"strconv"
)

// living returns what to signal in order to reach each process of the tree once: the group, and those that have left it.
// A zombie does not count, since a container may have nothing that reaps it.
func (t tree) living() (targets []int) {
	entries, _ := os.ReadDir("/proc")
	inGroup := false
	for _, entry := range entries {
		id, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		// After the name, which may hold anything, come the state, the parent, the group and the session.
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		ours := strconv.Itoa(t.group)
		switch {
		case len(fields) < 4 || string(fields[0]) == "Z":
		case string(fields[2]) == ours:
			inGroup = true
		case string(fields[3]) == ours || t.marks(entry.Name()):
			targets = append(targets, id)
		}
	}
	if inGroup {
		targets = append(targets, -t.group)
	}
	return targets
}

func (t tree) marks(id string) bool {
	environment, _ := os.ReadFile("/proc/" + id + "/environ")
	return bytes.Contains(environment, []byte(t.mark))
}
