package suite

import "fmt"

// A section is a table of the file. The reader starts each one it meets from
// setDefaults, decodes the file's keys over it and then calls validate.
type section interface {
	setDefaults()
	validate() error
}

// A keyError blames one key of a section, so that the reader can give its line.
type keyError struct {
	key     string
	message string
}

func (e *keyError) Error() string { return e.key + ": " + e.message }

func badKey(key, format string, args ...any) error {
	return &keyError{key: key, message: fmt.Sprintf(format, args...)}
}
