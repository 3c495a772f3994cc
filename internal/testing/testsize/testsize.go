// Package testsize says how many random cases a test plays.
package testsize

import "testing"

// Of returns all the cases, or a quarter of them under -short.
func Of[T int | uint64](cases T) T {
	if testing.Short() {
		return cases / 4
	}
	return cases
}
