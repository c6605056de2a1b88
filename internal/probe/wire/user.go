package wire

import (
	"cmp"
	"fmt"

	"github.com/tokenlag/tokenlag/internal/suite"
)

// A User is what one person's requests of a run have in common.
type User struct {
	// CachePrefix is the run's fresh start.
	CachePrefix string
	// Values are those of {{uuid}} and of what the set-up has kept: each a string or a json.Number.
	Values map[string]any
	// LastResponse is the ID that the Responses API gave the last answer.
	LastResponse string
}

// Fill puts the user's values in a text, each escaped. Any other placeholder stays.
func (u User) Fill(text string, escape func(string) string) string {
	return suite.FillWith(text, func(name string) (string, bool) {
		value, known := u.Values[name]
		return escape(fmt.Sprint(value)), known
	})
}

// AsItIs is the escape for a text that needs none.
func AsItIs(text string) string { return text }

// InJSON is the escape for a text between the quotes of a JSON string.
func InJSON(text string) string { return string(encodeValue(text, true)) }

// filled returns a copy of an extra_body, or of a part of it, with the user's values in its texts.
func (u User) filled(value any) any {
	switch value := value.(type) {
	case string:
		return u.Fill(value, AsItIs)
	case object:
		table := make(object, len(value))
		for name, member := range value {
			table[name] = u.filled(member)
		}
		return table
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = u.filled(item)
		}
		return list
	}
	return value
}

// chatID is the same in every turn, and new in each run, or an app that stores its chats would add each run to the last.
func (u User) chatID() any { return cmp.Or(u.Values[suite.PlaceUUID], any(NewUUID())) }

// settleHistory works out who keeps that of a conversation. A custom body without {{messages}} leaves it to the server.
func (a *API) settleHistory(endpoint suite.Endpoint) {
	hasNoPlace := !a.sends(placeMessages)
	a.serverHistory = endpoint.History == suite.HistoryServer || hasNoPlace && endpoint.History == "" && endpoint.HasSession()
}

func (a *API) checkConversation(work suite.Work) error {
	if work.Turns > 1 && !a.serverHistory && !a.sends(placeMessages) {
		return fmt.Errorf("it has turns, and body in %s has no {{messages}} to send the history in: add that or, "+
			`if the server keeps the history, name the conversation with {{uuid}} or set history = "server"`, a.section)
	}
	return nil
}
