package suite

import (
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"

	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

// plainKey matches what can be shown as a mistyped key, and is unlike a pasted secret.
var plainKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL_ .-]{1,28}[0-9]{0,2}$`) })

// secretKeys are where people try to put the API key, folded.
var secretKeys = []string{"apikey", "key", "token", "secret", "password", "authorization"}

// unknownKey words the complaint about a key that the table at path lacks.
func unknownKey(written, path string, table reflect.Type) string {
	complaint := "unknown key"
	if plainKey().MatchString(written) {
		complaint += fmt.Sprintf(" %q", written)
	} else if len(written) > 64 {
		written = written[:64] // the distance costs the product of the lengths
	}
	if path != "" {
		complaint += " in " + header(path)
	}
	if slices.Contains(secretKeys, textfile.FoldKey(written)) {
		const mend = `name its environment variable with api_key_env = "API_KEY" in `
		return complaint + ": a key never goes in the suite; " + mend + endpointHeader(path)
	}
	if textfile.FoldKey(written) == "clientsecret" {
		return complaint + `: a secret never goes in the suite; name its environment variable with client_secret_env = "CLIENT_SECRET" in oauth`
	}
	var mends []string
	if nearest := nearestKey(written, table); nearest != "" {
		mends = append(mends, fmt.Sprintf("the nearest known key is %q", nearest))
	}
	if homes := homesOf(written, "", reflect.TypeFor[Suite]()); len(homes) > 0 {
		mends = append(mends, "move it under "+strings.Join(homes, " or "))
	}
	if len(mends) == 0 {
		mends = append(mends, "remove it, or find the right key in docs/suite.md")
	}
	return complaint + "; " + strings.Join(mends, ", or ")
}

// endpointHeader returns the header of the endpoint that the table at path belongs to.
func endpointHeader(path string) string {
	if keys := strings.Split(path, "."); len(keys) > 1 && keys[0] == "endpoints" {
		return Endpoint{Name: keys[1]}.Section()
	}
	return Endpoint{}.Section()
}

// nearestKey returns the key that was most likely meant, or "" if none is near:
// within an edit for every three letters, or the same but for some words, as url is to base_url.
func nearestKey(written string, table reflect.Type) (nearest string) {
	least, typed := math.MaxInt, textfile.FoldKey(written)
	for _, key := range keysOf(table) {
		folded := textfile.FoldKey(key)
		edits := levenshtein.ComputeDistance(typed, folded)
		distance := math.MaxInt
		if edits <= min(max(len(typed), len(folded))/3, 3) || edits == 2 && sameLetters(typed, folded) {
			distance = 2 * edits
		}
		if overlaps(strings.HasPrefix, typed, folded) {
			distance = min(distance, 5)
		} else if overlaps(strings.HasSuffix, typed, folded) {
			distance = min(distance, 7)
		}
		if distance < least {
			nearest, least = key, distance
		}
	}
	return nearest
}

func keysOf(table reflect.Type) []string {
	var keys []string
	for _, field := range keyedFields(table) {
		keys = append(keys, field.Tag.Get("toml"))
	}
	if holder, ok := reflect.New(table).Interface().(tableHolder); ok {
		keys = append(keys, holder.tableNames()...)
	}
	return keys
}

// overlaps reports whether one key has all of the other, if that is long enough to be a word.
func overlaps(has func(key, part string) bool, a, b string) bool {
	return min(len(a), len(b)) > 2 && (has(a, b) || has(b, a))
}

// sameLetters finds two letters that were swapped in a short key.
func sameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]rune(a))), slices.Sorted(slices.Values([]rune(b))))
}

// homesOf lists the headers of the tables below path that have the key.
func homesOf(written, path string, table reflect.Type) (homes []string) {
	for _, field := range keyedFields(table) {
		inner := tableOf(field.Type)
		if inner == nil {
			continue
		}
		innerPath := strings.TrimPrefix(path+"."+field.Tag.Get("toml"), ".")
		if _, has := fieldFor(inner, written); has {
			homes = append(homes, header(innerPath))
		}
		homes = append(homes, homesOf(written, innerPath, inner)...)
	}
	return homes
}

// tableOf returns the struct that a field holds, points to or lists, or nil.
func tableOf(field reflect.Type) reflect.Type {
	if field.Kind() == reflect.Pointer || field.Kind() == reflect.Slice {
		field = field.Elem()
	}
	if field.Kind() != reflect.Struct {
		return nil
	}
	return field
}

// header writes the path of a known table as the file does: [gate], [[budget.stage]].
func header(path string) string {
	table := reflect.TypeFor[Suite]()
	var field reflect.StructField
	for key := range strings.SplitSeq(path, ".") {
		if field.Type != nil && field.Type.Kind() == reflect.Map {
			return "[" + path + "]"
		}
		var known bool
		if field, known = fieldFor(table, key); !known {
			return "[" + path + "]"
		}
		table = tableOf(field.Type)
	}
	if field.Type.Kind() == reflect.Slice {
		return "[[" + path + "]]"
	}
	return "[" + path + "]"
}
