package webhook

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"
)

// These limits keep the process within the chart's memory limit under any load.
const (
	maxBodyBytes = 32 << 20
	// headBytes is read of every body. Most end within it, and it holds the UID of the others.
	headBytes = 32 << 10
	// largeBodyBudget is shared by the longer bodies in flight.
	largeBodyBudget = 40 << 20
)

var (
	errTooLarge   = errors.New("the body is larger than the limit of 32 MiB")
	errOverloaded = errors.New("too many reviews at once")
)

// heads saves clearing 32 KiB for each review.
// BenchmarkReview/reapply takes 21 µs and 18 kB with it, and 34 µs and 51 kB without.
var heads = sync.Pool{New: func() any { return new([headBytes]byte) }}

// body is a request's body, and its share of the budget for large ones.
type body struct {
	budget   *semaphore.Weighted
	reserved int64
	large    strings.Builder
}

// read returns errOverloaded, with the head of the body, when the budget has no room for the rest.
func (b *body) read(request *http.Request) (string, error) {
	if request.ContentLength > maxBodyBytes {
		return "", errTooLarge
	}
	buffer := heads.Get().(*[headBytes]byte)
	defer heads.Put(buffer)
	n, err := io.ReadFull(request.Body, buffer[:])
	head := string(buffer[:n])
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return head, nil
	}
	rest := http.MaxBytesReader(nil, request.Body, maxBodyBytes-headBytes)
	if err == nil {
		err = b.reserve(max(request.ContentLength, headBytes))
	}
	if err == nil {
		b.large.Grow(int(b.reserved))
		b.large.WriteString(head)
		_, err = io.CopyBuffer(b, rest, buffer[:])
	}
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case tooLarge:
		return "", errTooLarge
	case errors.Is(err, errOverloaded):
		b.release()
		_, _ = io.Copy(io.Discard, rest) // A client that is still sending would not read the answer.
		return head, err
	case err != nil:
		return "", fmt.Errorf("reading the body: %w", err)
	}
	return b.large.String(), nil
}

// Write reserves as it goes, for a body whose length was not declared.
func (b *body) Write(part []byte) (int, error) {
	if err := b.reserve(int64(b.large.Len() + len(part))); err != nil {
		return 0, err
	}
	return b.large.Write(part)
}

func (b *body) reserve(total int64) error {
	if total > b.reserved && !b.budget.TryAcquire(total-b.reserved) {
		return errOverloaded
	}
	b.reserved = max(b.reserved, total)
	return nil
}

func (b *body) release() {
	if b.reserved > 0 {
		b.budget.Release(b.reserved)
		*b = body{budget: b.budget}
	}
}
