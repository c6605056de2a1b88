package upstream

import (
	"hash/maphash"
	"sync"
)

const (
	// blockBytes is the grain at which prompts are compared: 16 tokens, as in vLLM.
	blockBytes = 16 * bytesPerToken
	// generationBlocks bounds the memory. At least the latest 32 MiB of distinct prompt text are remembered.
	generationBlocks = 32 << 20 / blockBytes
	// leastCachedTokens is the shortest prefix that OpenAI caches, and most models of Anthropic and Google.
	leastCachedTokens = 1024
	openAICacheStep   = 128
)

var prefixSeed = maphash.MakeSeed()

// prefixes remembers the starts of the prompts so far. It holds a hash for each block and all before it, and no text.
type prefixes struct {
	mutex      sync.Mutex
	young, old map[uint64]struct{}
}

// sharing is what a prompt has in common with earlier ones. Its sizes are in bytes from the prompt's start.
type sharing struct {
	shared int
	broke  Part
	// marked ends at the prompt's last cache mark, and stored at the last place before it that an earlier prompt marked.
	marked, stored int
	// cacheRead and cacheWritten are in tokens, by the vendor's rule.
	cacheRead, cacheWritten int
}

// A walk goes through one prompt.
type walk struct {
	*prefixes
	sharing
	hash uint64
	size int
	// lastStored ends at the latest place that an earlier prompt marked.
	lastStored int
}

// see compares a prompt with the earlier ones, and remembers it.
func (p *prefixes) see(route *route, asked request) sharing {
	if route.cached == nil {
		return sharing{}
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	isFirst := p.young == nil
	w := walk{prefixes: p}
	w.step(PartModel, route.name+" "+asked.model, 0)
	for _, part := range partsInOrder {
		if part == PartMessages {
			w.addHistory(asked.prompt)
		}
		for _, segment := range asked.prompt.segments[part] {
			w.addSegment(part, segment)
		}
		// With its end in the chain, a part that has lost something is where the prefix breaks, and not the next one.
		if part != PartMessages {
			w.step(part, "", 0)
		}
	}
	if isFirst {
		w.broke = ""
	}
	w.cacheRead, w.cacheWritten = route.cached(w.sharing)
	return w.sharing
}

// addHistory counts the turns that the server holds. It has seen them, so they are shared if all before them is.
func (w *walk) addHistory(p prompt) {
	if p.inherits && w.size == 0 {
		w.broke = ""
		if p.history >= leastCachedTokens*bytesPerToken {
			w.marked, w.stored, w.lastStored = p.history, p.history, p.history
		}
	}
	w.size += p.history
	if w.broke == "" {
		w.shared = w.size
	}
}

func (w *walk) addSegment(part Part, s segment) {
	if s.size != len(s.text) {
		w.step(part, s.text, s.size)
	} else {
		for start := 0; start < len(s.text); start += blockBytes {
			block := s.text[start:min(start+blockBytes, len(s.text))]
			w.step(part, block, len(block))
		}
	}
	mark := ^w.hash
	if w.has(mark) {
		w.lastStored = w.size
	}
	if s.marked && w.size >= leastCachedTokens*bytesPerToken {
		w.marked, w.stored = w.size, w.lastStored
		w.remember(mark)
	}
}

func (w *walk) step(part Part, text string, size int) {
	type link struct {
		before uint64
		part   Part
		text   string
	}
	w.hash = maphash.Comparable(prefixSeed, link{w.hash, part, text})
	w.size += size
	switch {
	case w.broke != "":
	case w.has(w.hash):
		w.shared = w.size
	default:
		w.broke = part
	}
	w.remember(w.hash)
}

func (p *prefixes) has(hash uint64) bool {
	_, young := p.young[hash]
	_, old := p.old[hash]
	return young || old
}

func (p *prefixes) remember(hash uint64) {
	if p.young == nil || len(p.young) >= generationBlocks {
		p.young, p.old = map[uint64]struct{}{}, p.young
	}
	p.young[hash] = struct{}{}
}

// cachedByOpenAI caches unasked, in steps.
func cachedByOpenAI(s sharing) (read, written int) {
	read, _ = cachedByGemini(s)
	return read - read%openAICacheStep, 0
}

// cachedByGemini caches unasked.
func cachedByGemini(s sharing) (read, written int) {
	if tokens := s.shared / bytesPerToken; tokens >= leastCachedTokens {
		return tokens, 0
	}
	return 0, 0
}

// cachedByAnthropic caches only up to a cache_control mark.
func cachedByAnthropic(s sharing) (read, written int) {
	read = s.stored / bytesPerToken
	return read, s.marked/bytesPerToken - read
}
