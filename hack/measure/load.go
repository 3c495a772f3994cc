package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

// refusal is an answer other than "allowed", on which the API server fails open.
type refusal struct{ status int }

func (r refusal) Error() string { return "HTTP " + strconv.Itoa(r.status) }

func post(client *http.Client, server *testcluster.Server, body string) error {
	response, err := client.Post("https://"+server.WebhookAddress+"/audit", "application/json", strings.NewReader(body))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return err
	case response.StatusCode != http.StatusOK:
		return refusal{status: response.StatusCode}
	case !bytes.Contains(answer, []byte(`"allowed":true`)):
		return fmt.Errorf("%w: %s", errDenied, answer)
	}
	return nil
}

var errDenied = errors.New("a review was not allowed")

// each calls work with the numbers below count, from several goroutines, up to the first error.
func each(ctx context.Context, count, workers int, work func(n int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range workers {
		group.Go(func() error {
			for n := int(next.Add(1)) - 1; n < count && ctx.Err() == nil; n = int(next.Add(1)) - 1 {
				if err := work(n); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

// lineCounter is a log reader that keeps up.
type lineCounter struct{ lines atomic.Int64 }

func (c *lineCounter) Write(text []byte) (int, error) {
	c.lines.Add(int64(bytes.Count(text, []byte("\n"))))
	return len(text), nil
}

var highWaterMark = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// peakMB is the most resident memory that a running process has had, in millions of bytes.
func peakMB(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	match := highWaterMark.FindSubmatch(status)
	if match == nil {
		return 0 // It has exited.
	}
	kibibytes, _ := strconv.ParseFloat(string(match[1]), 64)
	return kibibytes * 1024 / 1e6
}

func percentile(values []float64, fraction float64) float64 {
	return slices.Sorted(slices.Values(values))[int(fraction*float64(len(values)))]
}

func median(values []float64) float64 { return percentile(values, 0.5) }
