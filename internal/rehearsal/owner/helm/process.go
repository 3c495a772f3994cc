package helm

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"
)

// logsRequests has Helm log each answer of the API server's, which shows that it is still at work, and how the last request ended.
const logsRequests = "--v=6"

var (
	errorStart = regexp.MustCompile(`(?m)^Error: (UPGRADE FAILED: )?`)
	logLine    = regexp.MustCompile(`(?m)^[IWE]\d{4} \d\d:.*\n?`)
	// answerLine has the status of an answer, in the log of any version. It is empty if none came.
	answerLine = regexp.MustCompile(`(?m)round_trippers\.go.*?(?:status="|https?://\S+ )(\d{3})?(?:[ "]).*milliseconds`)
)

// refusal is what Helm says when it fails. It may quote any value.
type refusal struct {
	message string
	// isAfterOutage is true if the API server failed Helm's last request, or did not answer it.
	isAfterOutage bool
}

// call returns an error only if Helm neither succeeds nor says why not. It does not pass warnings on, because they can quote values.
func (d DryRun) call(ctx context.Context, words ...string) (printed []byte, _ *refusal, _ error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	silence := fmt.Errorf("%s has had no answer for %s, and was stopped; --request-timeout gives it longer", d.Program, d.Patience)
	log := &watchedLog{patience: d.Patience, timer: time.AfterFunc(d.Patience, func() { stop(silence) })}
	defer log.timer.Stop()

	command := exec.CommandContext(ctx, d.Program, words...)
	command.Stdin = bytes.NewReader(d.streams.stdin)
	command.Stderr = log
	command.WaitDelay = time.Second
	for _, content := range d.streams.piped {
		pipe, err := pipeOf(content)
		if err != nil {
			return nil, nil, err
		}
		defer pipe.Close()
		command.ExtraFiles = append(command.ExtraFiles, pipe)
	}
	printed, err := command.Output()
	switch {
	case err == nil:
		return printed, nil, nil
	case ctx.Err() != nil:
		return nil, nil, context.Cause(ctx)
	case command.ProcessState == nil:
		return nil, nil, fmt.Errorf("running Helm: %w", err)
	}
	said := logLine.ReplaceAllString(log.text.String(), "")
	if start := errorStart.FindStringIndex(said); start != nil {
		return nil, &refusal{message: strings.TrimSpace(said[start[1]:]), isAfterOutage: endsInOutage(log.text.String())}, nil
	}
	return nil, nil, crash{program: d.Program, cause: err, said: strings.TrimSpace(said)}
}

// crash is an end of Helm's without a line that starts with "Error:".
type crash struct {
	program string
	cause   error
	// said may quote any value.
	said string
}

func (c crash) Error() string {
	return fmt.Sprintf("%s ended with %v, and gave no error message", c.program, c.cause)
}

func endsInOutage(log string) bool {
	answers := answerLine.FindAllStringSubmatch(log, -1)
	if len(answers) == 0 {
		return false
	}
	status := answers[len(answers)-1][1]
	return status == "" || status == "401" || status == "429" || status[0] == '5'
}

// watchedLog puts a timer off at each write.
type watchedLog struct {
	text     strings.Builder
	timer    *time.Timer
	patience time.Duration
}

func (l *watchedLog) Write(text []byte) (int, error) {
	l.timer.Reset(l.patience)
	return l.text.Write(text)
}

func pipeOf(content []byte) (*os.File, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	go func() {
		defer writer.Close()
		_, _ = writer.Write(content) // It fails only if Helm ends without having read it.
	}()
	return reader, nil
}
