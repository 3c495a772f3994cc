package webhook

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// These limits keep the process within the chart's memory limit under any load.
const (
	maxBodyBytes = 32 << 20
	// headBytes is read of every body. Most end within it, and it holds the UID of the others.
	headBytes = 32 << 10
	// largeBodyBudget is shared by the longer bodies in flight.
	largeBodyBudget = 40 << 20
	maxInFlight     = 1024
	// clientTimeout frees what a slow client holds. The API server has given up long before.
	clientTimeout = 5 * time.Second
)

var (
	errTooLarge   = errors.New("the body is larger than the limit of 32 MiB")
	errOverloaded = errors.New("too many reviews at once")
)

var heads = sync.Pool{New: func() any { return new([headBytes]byte) }}

// body is a request's body, and its share of the budget.
type body struct {
	text     string
	reserved int64
}

// readBody returns errOverloaded, with the head of the body, when the budget has no room for the rest.
func readBody(request *http.Request, budget *semaphore.Weighted) (body, error) {
	if request.ContentLength > maxBodyBytes {
		return body{}, errTooLarge
	}
	head := heads.Get().(*[headBytes]byte)
	defer heads.Put(head)
	n, err := io.ReadFull(request.Body, head[:])
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return body{text: string(head[:n])}, nil
	} else if err != nil {
		return body{}, fmt.Errorf("reading the body: %w", err)
	}

	size := request.ContentLength
	if size < 0 {
		size = maxBodyBytes
	}
	rest := http.MaxBytesReader(nil, request.Body, maxBodyBytes-headBytes)
	if !budget.TryAcquire(size) {
		// A client that is still sending would not read the answer.
		_, _ = io.Copy(io.Discard, rest)
		return body{text: string(head[:])}, errOverloaded
	}
	var text strings.Builder
	text.Grow(int(max(request.ContentLength, headBytes)))
	text.Write(head[:])
	if _, err := io.CopyBuffer(&text, rest, head[:]); err != nil {
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			return body{reserved: size}, errTooLarge
		}
		return body{reserved: size}, fmt.Errorf("reading the body: %w", err)
	}
	return body{text: text.String(), reserved: size}, nil
}
