package upstream

import (
	"hash/maphash"
	"strings"
	"sync"
)

// A server may hold a conversation, so that a request names the last answer in place of the turns. What the script
// needs of it goes into the IDs of its answers, each number after a label.
const (
	// stepLabel is for the step of a tool call.
	stepLabel = "_step"
	// historyLabel is for the size of the conversation so far.
	historyLabel = "_size"
	// toolsLabel is for the number of the tools, which only the first request of an Anthropic thread sends.
	toolsLabel = "_tools"
)

const maxHeldToolBytes = 64 << 20

// heldTools keeps each set of tools that a thread began with, once. When it is full, it starts afresh.
type heldTools struct {
	mutex sync.Mutex
	sets  map[int][]tool
	size  int
}

// complete keeps the tools of a request in a thread, or gives it those of its thread.
func (h *heldTools) complete(asked *request) {
	if !asked.inThread {
		return
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if len(asked.tools) == 0 {
		asked.tools = h.sets[asked.toolSet]
		return
	}
	var hash uint64
	for _, offered := range asked.tools {
		hash += maphash.Comparable(prefixSeed, offered)
	}
	asked.toolSet = 1 + int(hash%maxCount)
	if h.sets[asked.toolSet] != nil {
		return
	}
	if h.sets == nil || h.size > maxHeldToolBytes {
		h.sets, h.size = map[int][]tool{}, 0
	}
	const overhead = 100
	for _, offered := range asked.tools {
		// The copies let the rest of the request go.
		h.sets[asked.toolSet] = append(h.sets[asked.toolSet], tool{strings.Clone(offered.name), strings.Clone(offered.schema)})
		h.size += overhead + len(offered.name) + len(offered.schema)
	}
}
