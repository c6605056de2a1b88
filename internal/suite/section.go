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
	// item counts from 1 in an array of tables, and is 0 for the key as a whole.
	item int
	// entry names one table of a table of tables.
	entry string
}

func (e *keyError) Error() string { return e.key + ": " + e.message }

func badKey(key, format string, args ...any) error {
	return &keyError{key: key, message: fmt.Sprintf(format, args...)}
}

// badItem blames one table of an array of tables, counted from 0.
func badItem(key string, index int, format string, args ...any) error {
	return &keyError{key: key, item: index + 1, message: fmt.Sprintf(format, args...)}
}

// badEntry blames one table of a table of tables, by its name.
func badEntry(key, name, format string, args ...any) error {
	return &keyError{key: key, entry: name, message: fmt.Sprintf(format, args...)}
}

// A fileUser is a section that names files. The reader calls readFiles after validate;
// read takes a name as the suite gives it and returns the file's text.
type fileUser interface {
	readFiles(read func(name string) ([]byte, error)) error
}

// A tableHolder is a section that also holds tables whose names are not those of its fields.
type tableHolder interface {
	tableNames() []string
	// namedTable adds the table, and returns a pointer to the struct that it fills.
	namedTable(written string) (key string, into any, known bool)
}
