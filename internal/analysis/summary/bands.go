package summary

import (
	"errors"
	"fmt"
	"slices"
)

// Bands divide prompts by their tokens. Each number is the most that its band holds.
type Bands []int

// DefaultBands are 0–2000, 2001–4000 and above.
func DefaultBands() Bands { return Bands{2000, 4000} }

// Index returns the place of the band that holds a prompt, from 0.
func (b Bands) Index(tokens int) int {
	index, _ := slices.BinarySearch(b, tokens)
	return index
}

// Label names the band at an index: "0-2000", "2001-4000", "4001+".
func (b Bands) Label(index int) string {
	from := 0
	if index > 0 {
		from = b[index-1] + 1
	}
	if index == len(b) {
		return fmt.Sprintf("%d+", from)
	}
	return fmt.Sprintf("%d-%d", from, b[index])
}

func (b Bands) validate() error {
	previous := 0
	for _, limit := range b {
		if limit <= previous {
			return errors.New("bands must be rising token counts above 0, such as 2000,4000")
		}
		previous = limit
	}
	return nil
}
