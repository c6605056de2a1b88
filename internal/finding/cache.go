package finding

import "fmt"

// LostCache is a wait that grew as fewer of the Prompt's tokens came from the prompt cache.
type LostCache struct {
	Cached, Wait Change
	Prompt       float64
}

func (f LostCache) clause() string {
	return fmt.Sprintf("the prompt cache is missed (%s of the prompt's %s tokens are cached, was %s) "+
		"and the wait before the first token grew %s", whole(f.Cached.Now), whole(f.Prompt), whole(f.Cached.Before), f.Wait.millis())
}
