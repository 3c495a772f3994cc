package webhook

import (
	"container/list"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
)

// maxConnections leaves room above maxInFlight for the API servers' idle ones.
const maxConnections = 1500

// connections bounds the open ones by closing whichever has waited longest for a request.
// To stop accepting instead would let idle strangers hold up every write.
type connections struct {
	limit int

	mu sync.Mutex
	// open has a place in waiting for each connection that is not serving a request.
	open    map[net.Conn]*list.Element
	waiting list.List
}

func newConnections(limit int) *connections {
	return &connections{limit: limit, open: map[net.Conn]*list.Element{}}
}

// track is an http.Server's ConnState.
func (c *connections) track(connection net.Conn, state http.ConnState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	place, isOpen := c.open[connection]
	if place != nil {
		c.waiting.Remove(place)
	}
	switch {
	case state == http.StateNew, state == http.StateIdle && isOpen:
		c.open[connection] = c.waiting.PushBack(connection)
	case state == http.StateActive && isOpen:
		c.open[connection] = nil
	default:
		delete(c.open, connection)
	}
	if len(c.open) > c.limit {
		oldest := c.waiting.Remove(c.waiting.Front()).(net.Conn)
		delete(c.open, oldest)
		if secure, ok := oldest.(*tls.Conn); ok {
			oldest = secure.NetConn() // TLS's own goodbye could block.
		}
		_ = oldest.Close()
	}
}
