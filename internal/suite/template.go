package suite

import (
	"regexp"
	"strings"
)

// This file has the two things that a suite's text can stand in for: ${VARIABLES} and {{placeholders}}.

var variableReference = regexp.MustCompile(`\$\{\w+\}|\$[A-Z_][A-Z0-9_]*`)

// Expand replaces each environment variable in a text with its value. It also names one whose value is empty.
func Expand(text string, valueOf func(variable string) string) (expanded, missing string) {
	expanded = variableReference.ReplaceAllStringFunc(text, func(reference string) string {
		variable := strings.Trim(reference, "${}")
		value := valueOf(variable)
		if value == "" {
			missing = variable
		}
		return value
	})
	return expanded, missing
}

func variablesIn(text string) (variables []string) {
	for _, reference := range variableReference.FindAllString(text, -1) {
		variables = append(variables, strings.Trim(reference, "${}"))
	}
	return variables
}

// assignedVariable has the name of a field before a variable, as in password=${PW} and "password": "${PW}".
var assignedVariable = regexp.MustCompile(`(?:([\w.-]+)["']?\s*[=:]\s*["']?)?(` + variableReference.String() + `)`)

// secretVariablesIn returns those whose own name, or that of the field which they fill, says that they hold a secret.
func secretVariablesIn(text string) (variables []string) {
	for _, match := range assignedVariable.FindAllStringSubmatch(text, -1) {
		if variable := strings.Trim(match[2], "${}"); IsSecretName(match[1]) || IsSecretName(variable) {
			variables = append(variables, variable)
		}
	}
	return variables
}

// Placeholder matches one in a URL, a header, a body or a command. Its group is the name.
var Placeholder = regexp.MustCompile(`\{\{\s*([\w.-]+)\s*\}\}`)

// FillWith replaces the placeholders that have a value. Others stay, since a command may hold a template of its own.
func FillWith(text string, valueOf func(name string) (value string, known bool)) string {
	return Placeholder.ReplaceAllStringFunc(text, func(placeholder string) string {
		if value, known := valueOf(Placeholder.FindStringSubmatch(placeholder)[1]); known {
			return value
		}
		return placeholder
	})
}

// Fill is FillWith for our own placeholders, such as {{port}}, which may be typed in any letter case.
func Fill(text string, values map[string]string) string {
	return FillWith(text, func(name string) (string, bool) {
		value, known := values[strings.ToLower(name)]
		return value, known
	})
}

// HasPlaceholder reports whether a text holds the named one of those.
func HasPlaceholder(text, name string) bool { return Fill(text, map[string]string{name: ""}) != text }
