// Package chart draws the pictures of the HTML report as inline SVG.
//
// Horizontal positions are percentages and vertical ones are pixels, so a chart
// fills any width while its text keeps its size. Every string is plain text,
// which the package escapes. Colours come from CSS.
package chart

import (
	_ "embed" // For CSS.
	"fmt"
	"html"
	"html/template"
	"math"
	"strconv"
	"strings"

	"github.com/tokenlag/tokenlag/internal/stats"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// CSS styles the charts. The page that shows them must include it.
//
//go:embed chart.css
var CSS string

// An Ink is the colour of a series or a segment.
type Ink string

// The inks with a meaning. Auto takes the next colour of a palette that
// readers with any common colour blindness can tell apart.
const (
	Auto  Ink = ""
	Main  Ink = "ink0"
	Muted Ink = "muted"
	Alert Ink = "alert"
)

const paletteSize = 7

// A palette gives each name the same ink every time.
type palette map[string]Ink

func (p palette) ink(name string, chosen Ink) Ink {
	if chosen != Auto {
		return chosen
	}
	if _, seen := p[name]; !seen {
		p[name] = Ink("ink" + strconv.Itoa(len(p)%paletteSize))
	}
	return p[name]
}

// A canvas collects markup.
type canvas struct{ out strings.Builder }

// add writes format with its arguments: strings escaped, numbers rounded.
func (c *canvas) add(format string, args ...any) {
	for i, arg := range args {
		switch arg := arg.(type) {
		case string:
			args[i] = html.EscapeString(safe.Line(arg))
		case Ink:
			args[i] = html.EscapeString(string(arg))
		case float64:
			args[i] = stats.Round(arg, 2)
		}
	}
	fmt.Fprintf(&c.out, format, args...)
}

func (c *canvas) html() template.HTML { return template.HTML(c.out.String()) }

// tip writes the text that the enclosing shape shows on hover.
func (c *canvas) tip(text string) {
	if text != "" {
		c.add(`<title>%v</title>`, text)
	}
}

// An xy is a place in a plot: x in percent of its width, y in pixels.
type xy struct{ x, y float64 }

// path draws through the points. A path cannot take percentages, so it goes in
// an inner picture that stretches.
func (c *canvas) path(class string, height float64, points []xy) {
	c.add(`<svg viewBox="0 0 100 %v" height="%v" preserveAspectRatio="none"><path class="%v" d="M`, height, height, class)
	for _, point := range points {
		c.add(`%v %v `, point.x, point.y)
	}
	c.add(`"/></svg>`)
}

func (c *canvas) vertical(class string, x, top, bottom float64) {
	c.add(`<line class="%v" x1="%v%%" x2="%v%%" y1="%v" y2="%v"/>`, class, x, x, top, bottom)
}

func (c *canvas) horizontal(class string, y float64) {
	c.add(`<line class="%v" x2="100%%" y1="%v" y2="%v"/>`, class, y, y)
}

// A key is one entry of a legend. Its class names a shape and an ink.
type key struct{ class, label string }

// legend explains inks and lines in text that wraps, where it can overlap nothing.
func (c *canvas) legend(keys []key) {
	seen := map[key]bool{}
	c.add(`<ul class="legend">`)
	for _, k := range keys {
		if k.label != "" && !seen[k] {
			c.add(`<li><i class="%v"></i>%v</li>`, k.class, k.label)
		}
		seen[k] = true
	}
	c.add(`</ul>`)
}

func finite(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }
