package webhook

import (
	"net"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

type fakeConnection struct {
	net.Conn
	closed bool
}

func (c *fakeConnection) Close() error { c.closed = true; return nil }

func TestTheConnectionThatHasWaitedLongestMakesRoom(t *testing.T) {
	all, bound := make([]fakeConnection, 6), newConnections(3)
	enter := func(i int, states ...http.ConnState) {
		for _, state := range states {
			bound.track(&all[i], state)
		}
	}
	closed := func() (numbers []int) {
		for i := range all {
			if all[i].closed {
				numbers = append(numbers, i)
			}
		}
		return numbers
	}
	enter(0, http.StateNew, http.StateActive)
	enter(1, http.StateNew)
	enter(2, http.StateNew)
	enter(1, http.StateActive, http.StateIdle)
	assert.Empty(t, closed())
	enter(3, http.StateNew, http.StateActive)
	assert.Equal(t, []int{2}, closed())

	enter(2, http.StateClosed)
	enter(1, http.StateActive)
	enter(4, http.StateNew)
	assert.Equal(t, []int{2, 4}, closed(), "a review under way is never cut off")
	enter(0, http.StateClosed)
	enter(5, http.StateNew)
	assert.Equal(t, []int{2, 4}, closed())
}
