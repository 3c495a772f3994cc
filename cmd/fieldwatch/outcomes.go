package main

import (
	"fmt"
	"sync"

	"github.com/spf13/cobra"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/revert"
	"github.com/fieldwatch/fieldwatch/internal/render"
)

// outcomeReport prints a line for each object of a revert or an undo, as soon as its state is known.
type outcomeReport struct {
	command  *cobra.Command
	words    render.OutcomeWords
	progress progressLine
	total    int

	mutex     sync.Mutex
	succeeded map[cluster.Key]bool
	failures  int
}

func newOutcomeReport(command *cobra.Command, words render.OutcomeWords, total int) *outcomeReport {
	return &outcomeReport{command: command, words: words, progress: newProgressLine(command), total: total, succeeded: map[cluster.Key]bool{}}
}

func (r *outcomeReport) say(lines ...string) {
	for _, line := range lines {
		fmt.Fprintln(r.command.OutOrStdout(), line)
	}
}

func (r *outcomeReport) Saving(folder string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.progress.clear()
	r.say("Saving each object in " + folder + ", Secrets too.")
}

func (r *outcomeReport) Finished(outcome revert.Outcome) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.progress.clear()
	if outcome.IsSuccess() {
		r.succeeded[outcome.Key] = true
		r.say(r.words.Line(outcome))
	} else {
		r.failures++
		r.command.PrintErrln(r.words.Line(outcome))
	}
	r.progress.show(fmt.Sprintf("%d of %d objects", len(r.succeeded)+r.failures, r.total))
}

func (r *outcomeReport) hasSucceeded(key cluster.Key) bool {
	return r.succeeded[key]
}
