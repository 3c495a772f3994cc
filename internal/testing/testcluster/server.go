package testcluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// Output collects what a running process prints.
type Output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *Output) Write(text []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(text)
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// Server is a `fieldwatch serve` process.
type Server struct {
	Binary string
	Args   []string
	// Env is added to the process's environment.
	Env []string
	// WebhookAddress is chosen at the first start, unless it is set.
	WebhookAddress string
	// Sink, if set, takes the records instead of Stdout.
	Sink           io.Writer
	Stdout, Stderr Output

	plainAddress string
	command      *exec.Cmd
	exited       chan error
}

// Poll waits for a condition, for long enough to suit a busy machine.
func Poll(condition func() (bool, error)) error {
	return wait.PollUntilContextTimeout(context.Background(), 20*time.Millisecond, time.Minute, true,
		func(context.Context) (bool, error) { return condition() })
}

// Start starts the process, or starts it again, and waits until it is ready.
func (s *Server) Start() (err error) {
	for _, address := range []*string{&s.WebhookAddress, &s.plainAddress} {
		if *address == "" && err == nil {
			*address, err = FreeAddress()
		}
	}
	if err != nil {
		return err
	}
	s.command = Command("", s.Binary, s.Args...)
	s.command.Args = append(s.command.Args, "--webhook-address="+s.WebhookAddress,
		"--metrics-address="+s.plainAddress, "--health-address="+s.plainAddress)
	s.command.Env = append(s.command.Env, s.Env...)
	s.command.Stdout, s.command.Stderr = &s.Stdout, &s.Stderr
	if s.Sink != nil {
		s.command.Stdout = s.Sink
	}
	if err := s.command.Start(); err != nil {
		return err
	}
	command, exited := s.command, make(chan error, 1)
	s.exited = exited
	go func() { exited <- command.Wait(); close(exited) }()
	err = Poll(func() (bool, error) {
		if len(exited) > 0 {
			return false, errors.New("it exited")
		}
		_, err := s.Get("/readyz")
		return err == nil, nil
	})
	if err != nil {
		_ = s.Signal(syscall.SIGKILL) // It may have exited already.
		return fmt.Errorf("waiting for %s: %w\n%s", s.Binary, err, s.Stderr.String())
	}
	return nil
}

// PID is the process's ID.
func (s *Server) PID() int {
	return s.command.Process.Pid
}

// Signal sends a signal to the process.
func (s *Server) Signal(signal os.Signal) error {
	return s.command.Process.Signal(signal)
}

// Wait waits for the process to end. Only the first call reports a failure.
func (s *Server) Wait() error {
	return <-s.exited
}

// Stop sends SIGTERM and waits.
func (s *Server) Stop() error {
	_ = s.Signal(syscall.SIGTERM) // It may have exited already.
	return s.Wait()
}

// Get reads a health or metrics endpoint.
func (s *Server) Get(path string) (string, error) {
	response, err := http.Get("http://" + s.plainAddress + path)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s: %s", path, response.Status, body)
	}
	return string(body), err
}

// Metric returns the value of a series, written as /metrics writes it.
func (s *Server) Metric(series string) (float64, error) {
	page, err := s.Get("/metrics")
	if err != nil {
		return 0, err
	}
	for line := range strings.Lines(page) {
		if value, found := strings.CutPrefix(line, series+" "); found {
			return strconv.ParseFloat(strings.TrimSpace(value), 64)
		}
	}
	return 0, fmt.Errorf("no series %s", series)
}
