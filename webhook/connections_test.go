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

func TestTheStalestConnectionMakesRoom(t *testing.T) {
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
	enter(0, http.StateNew)
	enter(1, http.StateNew, http.StateActive)
	enter(2, http.StateNew)
	enter(0, http.StateActive, http.StateIdle)
	assert.Empty(t, closed())
	enter(3, http.StateNew, http.StateActive)
	assert.Equal(t, []int{1}, closed(), "a stalled request is not spared")

	enter(1, http.StateIdle, http.StateClosed)
	enter(0, http.StateClosed)
	enter(4, http.StateNew)
	assert.Equal(t, []int{1}, closed())
	enter(5, http.StateNew)
	assert.Equal(t, []int{1, 2}, closed())
}
