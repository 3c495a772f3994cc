package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
)

var errNotConfirmed = errors.New("nothing was changed")

// confirm asks on the terminal, also if stdin has brought the manifests or the plan.
func (f *revertFlags) confirm(command *cobra.Command, question string) error {
	if f.yes {
		return nil
	}
	keyboard, isFile := command.InOrStdin().(*os.File)
	isStdinSpent := f.saved == "-" || slices.Contains(slices.Concat(f.desired, f.base), "-")
	if isStdinSpent {
		if terminal, err := os.Open("/dev/tty"); err == nil {
			defer terminal.Close()
			keyboard, isFile = terminal, true
		}
	}
	if !isFile || !isTerminal(keyboard) || !isTerminal(command.ErrOrStderr()) {
		return fmt.Errorf("there is no terminal on which to ask, so %w; --yes goes ahead without asking", errNotConfirmed)
	}
	command.PrintErr(question + " [y/N] ")
	answer, _ := bufio.NewReader(keyboard).ReadString('\n') // The end of the input is no yes.
	if !slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
		return errNotConfirmed
	}
	return nil
}

// grace is how long the writes under way get after an interrupt.
const grace = 10 * time.Second

// untilInterrupted closes the channel at the first signal. The context ends at the second, or after the grace.
func untilInterrupted(parent context.Context) (_ context.Context, interrupt <-chan struct{}, stop func()) {
	signal.Ignore(syscall.SIGPIPE) // A reader that has gone must not leave an object halfway.
	signals, first := make(chan os.Signal, 2), make(chan struct{})
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	ctx, cancel := context.WithCancel(parent)
	go func() {
		defer cancel()
		select {
		case <-signals:
			close(first)
		case <-ctx.Done():
		}
		select {
		case <-signals:
		case <-time.After(grace):
		case <-ctx.Done():
		}
	}()
	return ctx, first, cancel
}
