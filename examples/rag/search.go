package main

import (
	"cmp"
	"hash/crc32"
	"math"
	"slices"
	"strings"
	"unicode"
)

var notes = []string{
	"A refund reaches the card within five working days.",
	"A refund needs the order number and the item unused.",
	"Standard delivery takes three days, and express one.",
	"Orders above fifty euros are delivered free.",
	"An order can be cancelled until it leaves the warehouse.",
	"Gift cards last two years and cannot be refunded.",
	"The warranty covers faults for twelve months.",
	"Support answers on working days from nine to five.",
}

// A vector counts words by their hash, which stands in for an embedding model.
type vector [128]float64

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) })
}

func embed(text string) (v vector) {
	for _, word := range words(text) {
		v[crc32.ChecksumIEEE([]byte(word))%uint32(len(v))]++
	}
	return v
}

func (v vector) dot(other vector) (sum float64) {
	for i := range v {
		sum += v[i] * other[i]
	}
	return sum
}

func (v vector) similarity(other vector) float64 {
	return v.dot(other) / max(math.Sqrt(v.dot(v)*other.dot(other)), 1)
}

// sharedWords stands in for a reranking model. Long words count for more.
func sharedWords(question, note string) (score float64) {
	asked := words(question)
	for _, word := range words(note) {
		if slices.Contains(asked, word) {
			score += float64(len(word))
		}
	}
	return score
}

func best(texts []string, n int, score func(string) float64) []string {
	ranked := slices.SortedStableFunc(slices.Values(texts), func(a, b string) int { return cmp.Compare(score(b), score(a)) })
	return ranked[:min(n, len(ranked))]
}
