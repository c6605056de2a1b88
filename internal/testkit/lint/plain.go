//go:build ruleguard

// Package plain holds the project's own rules for golangci-lint.
package plain

import "github.com/quasilyte/go-ruleguard/dsl"

func oneThingAStatement(m dsl.Matcher) {
	m.Match(
		`if $x = $_; $condition { $*_ }`, `if $x = $_; $condition { $*_ } else { $*_ }`,
		`if $x := $_; $condition { $*_ }`, `if $x := $_; $condition { $*_ } else { $*_ }`,
		`if $x += $_; $condition { $*_ }`, `if $x++; $condition { $*_ }`,
	).
		Where(!m["condition"].Contains(`$x`)).
		Report("the condition does not read $x, so assign it in a statement of its own")

	m.Match(`if $x, $y = $*_; $condition { $*_ }`, `if $x, $y := $*_; $condition { $*_ }`).
		Where(!m["condition"].Contains(`$x`) && !m["condition"].Contains(`$y`)).
		Report("the condition reads neither $x nor $y, so assign them in a statement of their own")
}
