package suite

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

// plainKey matches what can be shown as a mistyped key, and is unlike a pasted secret.
var plainKey = regexp.MustCompile(`^[\pL_ .-]{1,28}[0-9]{0,2}$`)

// secretKeys are where people try to put the API key, folded.
var secretKeys = []string{"apikey", "key", "token", "secret", "password", "authorization"}

// unknownKey words the complaint about a key that the table at path lacks.
func unknownKey(written, path string, table reflect.Type) string {
	complaint := "unknown key"
	if plainKey.MatchString(written) {
		complaint += fmt.Sprintf(" %q", written)
	} else if len(written) > 64 {
		written = written[:64] // the distance costs the product of the lengths
	}
	if path != "" {
		complaint += " in " + header(path)
	}
	if slices.Contains(secretKeys, textfile.FoldKey(written)) {
		return complaint + `: a key never goes in the suite; name its environment variable with api_key_env = "API_KEY" in ` + endpointHeader(path)
	}
	if textfile.FoldKey(written) == "clientsecret" {
		return complaint + `: a secret never goes in the suite; name its environment variable with client_secret_env = "CLIENT_SECRET" in oauth`
	}
	complaint += fmt.Sprintf("; the nearest known key is %q", nearestKey(written, table))
	if homes := homesOf(written, "", reflect.TypeFor[Suite]()); len(homes) > 0 {
		complaint += ", or move it under " + strings.Join(homes, " or ")
	}
	return complaint
}

// endpointHeader returns the header of the endpoint that the table at path belongs to.
func endpointHeader(path string) string {
	if keys := strings.Split(path, "."); len(keys) > 1 && keys[0] == "endpoints" {
		return Endpoint{Name: keys[1]}.Section()
	}
	return Endpoint{}.Section()
}

func nearestKey(written string, table reflect.Type) (nearest string) {
	least := -1
	written = textfile.FoldKey(written)
	for _, field := range keyedFields(table) {
		key := field.Tag.Get("toml")
		folded := textfile.FoldKey(key)
		distance := 2 * levenshtein.ComputeDistance(written, folded)
		if strings.Contains(written, folded) || len(written) > 2 && strings.Contains(folded, written) {
			distance = min(distance, 5) // base_url means url, though it is fewer edits from others
		}
		if least < 0 || distance < least {
			nearest, least = key, distance
		}
	}
	return nearest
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
		field, _ = fieldFor(table, key)
		table = tableOf(field.Type)
	}
	if field.Type.Kind() == reflect.Slice {
		return "[[" + path + "]]"
	}
	return "[" + path + "]"
}
