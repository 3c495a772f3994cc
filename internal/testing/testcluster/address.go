package testcluster

import (
	"fmt"
	"math/rand/v2"
	"net"
	"sync/atomic"
)

// These ports lie below those that the kernel hands out, so no
// outgoing connection takes one before its server has started.
const firstPort, portCount = 20000, 12000

var (
	// portOffset keeps two processes, such as the tests and a playground, apart.
	portOffset = rand.Int64N(portCount)
	portsTried atomic.Int64
)

// FreeAddress returns a loopback address on which nothing listens, and another one at each call.
func FreeAddress() (string, error) {
	var err error
	for range portCount {
		address := fmt.Sprintf("127.0.0.1:%d", firstPort+(portOffset+portsTried.Add(1))%portCount)
		var listener net.Listener
		listener, err = net.Listen("tcp", address)
		if err == nil {
			return address, listener.Close()
		}
	}
	return "", fmt.Errorf("finding a free port: %w", err)
}
