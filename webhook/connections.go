package webhook

import (
	"container/list"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
)

// maxConnections also bounds the reviews in flight, because a connection carries one at a time.
// With that many stalled requests, `make soak` stays within the chart's memory limit.
const maxConnections = 1100

// connections bounds the open ones by closing whichever has gone longest without starting or finishing a request.
// To stop accepting, or to spare the requests under way, would let stalled strangers shut out every review.
type connections struct {
	limit int

	mu sync.Mutex
	// open has each connection's place in byProgress, where the stalest comes first.
	open       map[net.Conn]*list.Element
	byProgress list.List
}

func newConnections(limit int) *connections {
	return &connections{limit: limit, open: map[net.Conn]*list.Element{}}
}

// track is an http.Server's ConnState.
func (c *connections) track(connection net.Conn, state http.ConnState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	place, isOpen := c.open[connection]
	switch {
	case state == http.StateNew:
		c.open[connection] = c.byProgress.PushBack(connection)
	case !isOpen:
		// It was closed here, and the server has yet to notice.
	case state == http.StateActive, state == http.StateIdle:
		c.byProgress.MoveToBack(place)
	default:
		c.byProgress.Remove(place)
		delete(c.open, connection)
	}
	if len(c.open) > c.limit {
		c.closeStalest()
	}
}

func (c *connections) closeStalest() {
	stalest := c.byProgress.Remove(c.byProgress.Front()).(net.Conn)
	delete(c.open, stalest)
	if secure, ok := stalest.(*tls.Conn); ok {
		stalest = secure.NetConn() // TLS's own goodbye could block.
	}
	_ = stalest.Close()
}
