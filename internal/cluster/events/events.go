// Package events puts a warning Event on an object that someone unexpected has written to. Events are a
// convenience: they may be merged or dropped, and stdout has every record.
package events

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	eventrecord "k8s.io/client-go/tools/record"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
)

const (
	reason         = "UnexpectedWrite"
	requestTimeout = 10 * time.Second
	// The correlator limits each object's Events. This limits those of a write to very many objects.
	requestsPerSecond, burst = 10, 25

	// These keep a message within the 1,024 bytes that events.k8s.io allows.
	maxPaths, maxTextBytes = 3, 170
)

// Recorder never makes its caller wait. It drops Events when 1,000 are waiting.
type Recorder struct {
	broadcaster eventrecord.EventBroadcaster
	recorder    eventrecord.EventRecorder
}

// Start returns a recorder that must be stopped.
func Start(config *rest.Config, diagnostics logr.Logger) (*Recorder, error) {
	config = rest.CopyConfig(config)
	config.Timeout = requestTimeout
	config.QPS = requestsPerSecond
	config.Burst = burst
	client, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	log := seldom(diagnostics)
	broadcaster := eventrecord.NewBroadcaster(eventrecord.WithContext(logr.NewContext(context.Background(), log)))
	broadcaster.StartRecordingToSink(&corev1client.EventSinkImpl{Interface: client.Events("")})
	recorder := broadcaster.NewRecorder(runtime.NewScheme(), corev1.EventSource{Component: "fieldwatch"})
	return &Recorder{broadcaster: broadcaster, recorder: recorder.WithLogger(log)}, nil
}

// seldom keeps a line for each failed Event from pushing the records out of the pod's log.
func seldom(diagnostics logr.Logger) logr.Logger {
	sometimes := &rate.Sometimes{Interval: time.Minute}
	return funcr.New(func(_, line string) {
		sometimes.Do(func() { diagnostics.Info("Could not send an Event; the record is logged all the same", "cause", line) })
	}, funcr.Options{MaxLogDepth: 1})
}

// Stop gives up the Events that are still waiting.
func (r *Recorder) Stop() {
	r.broadcaster.Shutdown()
}

// Event has no text that is a slice of a review.
type Event struct {
	object  corev1.ObjectReference
	message string
}

// Of returns the Event for an unexpected write. It has paths, and never a value.
func Of(finding *analysis.Finding, user string) Event {
	object := &finding.Object
	return Event{
		object: corev1.ObjectReference{
			APIVersion: strings.Clone(object.APIVersion),
			Kind:       strings.Clone(object.Kind),
			Namespace:  strings.Clone(object.Namespace),
			Name:       strings.Clone(object.Name),
			UID:        types.UID(strings.Clone(object.UID)),
		},
		message: fmt.Sprintf("%s (%s) %s (policy %.63s)", cut(user),
			cut(cmp.Or(finding.Manager, "no manager name")), deed(finding), finding.Policy.Name),
	}
}

func deed(finding *analysis.Finding) string {
	switch {
	case finding.Operation == analysis.Create:
		return "created this object"
	case finding.Operation == analysis.Delete:
		return "deleted this object"
	case len(finding.Fields) == 0:
		return "wrote to this object, and its managedFields were lost"
	}
	var paths []string
	for _, field := range finding.Fields[:min(len(finding.Fields), maxPaths)] {
		paths = append(paths, cut(record.PathText(field.Path)))
	}
	text := "changed " + strings.Join(paths, ", ")
	if more := len(finding.Fields) - maxPaths; more > 0 {
		text += " and " + printable.Count(more, "more field")
	}
	return text
}

func cut(text string) string {
	text = printable.Text(text)
	if len(text) <= maxTextBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxTextBytes], "") + record.Ellipsis
}

// Send queues an Event.
func (r *Recorder) Send(event Event) {
	r.recorder.Event(&event.object, corev1.EventTypeWarning, reason, event.message)
}
