package main

import (
	"io"
	"log"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/time/rate"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/textlogger"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/fieldwatch/fieldwatch/internal/records/recordlog"
)

// startDiagnostics routes all libraries' logs through one buffer: whatever
// blocks stdout blocks stderr too, and neither may delay an answer.
func startDiagnostics(stderr io.Writer) (diagnostics logr.Logger, flush func()) {
	buffer := recordlog.NewBuffer(stderr, 1<<20)
	diagnostics = textlogger.NewLogger(textlogger.NewConfig(textlogger.Output(buffer)))
	klog.SetLogger(diagnostics)
	ctrllog.SetLogger(diagnostics)
	log.SetFlags(0)
	log.SetOutput(&serverErrors{diagnostics: diagnostics, limiter: rate.NewLimiter(rate.Every(10*time.Second), 5)})
	return diagnostics, func() { buffer.Flush(time.Second) }
}

// serverErrors takes net/http's complaints, which any client can cause with a failed handshake.
type serverErrors struct {
	diagnostics logr.Logger
	limiter     *rate.Limiter
}

func (s *serverErrors) Write(line []byte) (int, error) {
	if s.limiter.Allow() {
		s.diagnostics.Info(strings.TrimSpace(string(line)))
	}
	return len(line), nil
}
