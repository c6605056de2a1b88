package main

import (
	"time"

	"github.com/tokenlag/tokenlag/internal/suite"
)

// A durationFlag reads a duration as the suite does, so "2 s" and "1200 ms" work too.
type durationFlag time.Duration

// duration makes a flag's value of a variable, whose content is the default.
func duration(variable *time.Duration) *durationFlag { return (*durationFlag)(variable) }

func (d *durationFlag) Type() string { return "duration" }

func (d *durationFlag) String() string {
	if *d == 0 {
		return "0" // which the help leaves out as a default
	}
	return time.Duration(*d).String()
}

func (d *durationFlag) Set(text string) error {
	parsed, err := suite.ParseDuration(text)
	*d = durationFlag(parsed)
	return err
}
