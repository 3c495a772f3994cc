package revert

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/freetext"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/edit"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
)

const (
	// maxRequests bounds the work on an object that others keep writing to.
	maxRequests = 60
	// maxFailures bounds the requests that get no answer, or one that says nothing about the write.
	maxFailures = 3
	retryAfter  = 200 * time.Millisecond
)

// transaction makes one edit. It never trusts its memory of the object: after any doubt, it reads again what is true.
type transaction struct {
	Writer
	owner.Ref
	schemas *apply.Schemas
	// describe returns the edit, given the object as it was first read.
	describe func(*apply.Kind, *unstructured.Unstructured) (*edit.Edit, error)
	// begin is called once before the first write, and may forbid it.
	begin func(*unstructured.Unstructured, *edit.Edit) error
	// mayHoldSecret is an object other than the live one whose values are sent.
	mayHoldSecret *unstructured.Unstructured

	edit *edit.Edit
	// live is nil when it has to be read.
	live     *unstructured.Unstructured
	failures int
	// last is the latest write, and isBusy true once one has been overtaken by someone else's.
	last   attempt
	isBusy bool
	// hasBegun is what the last reading showed.
	hasBegun bool
	// mayHaveWritten is false as long as the API server has turned down each write. isUnanswered is true if one may still be stored.
	mayHaveWritten, isUnanswered bool
}

// attempt is a write: its changes, the whole patch, the version that it was meant for, and its error.
type attempt struct {
	changes, patch []byte
	version        string
	answer         error
}

func (w Writer) newTransaction(ref owner.Ref, schemas *apply.Schemas) *transaction {
	return &transaction{Writer: w, Ref: ref, schemas: schemas}
}

func (t *transaction) run(ctx context.Context) Outcome {
	outcome := Outcome{Key: t.Key}
	switch err := t.complete(ctx); {
	case err == nil && t.mayHaveWritten:
		outcome.State = Done
	case err == nil:
		outcome.State = NothingToDo
	case t.hasBegun:
		outcome.State, outcome.Why = Halfway, reason.Of(err)
	case t.mayHaveWritten:
		outcome.State, outcome.Why = Unsure, reason.Of(err)
	default:
		outcome.State, outcome.Why = Unchanged, reason.Of(err)
	}
	return outcome
}

func (t *transaction) complete(ctx context.Context) error {
	select {
	case <-t.Interrupt:
		return reason.Reason{Code: reason.Interrupted}
	default:
	}
	kind, err := t.schemas.Kind(schema.FromAPIVersionAndKind(t.APIVersion, t.Kind))
	if err != nil {
		return reason.ForUnread("its schema", err)
	}
	for range maxRequests {
		if t.live == nil {
			if err := t.read(ctx); err != nil {
				return err
			}
			continue
		}
		next, err := t.nextWrite(kind)
		if next == nil || err != nil {
			return err
		}
		if err := t.write(ctx, next); err != nil {
			return err
		}
	}
	return reason.Reason{Code: reason.KeepsChanging}
}

// read returns no error if it is worth another try.
func (t *transaction) read(ctx context.Context) error {
	live, err := t.Cluster.Get(ctx, t.Key, t.APIVersion)
	switch {
	case err == nil:
		t.live = live
		return nil
	case cluster.IsAbsent(err):
		t.hasBegun = false
		return reason.Reason{Code: reason.Gone}
	case isVerdict(err) || !t.mayRetry(ctx):
		return reason.ForUnread("the object", err)
	default:
		return nil
	}
}

// nextWrite returns nil if the edit is complete.
func (t *transaction) nextWrite(kind *apply.Kind) (_ shape.Patch, err error) {
	if t.edit == nil {
		if t.edit, err = t.describe(kind, t.live); err != nil {
			return nil, err
		}
	}
	progress, err := t.edit.In(kind, t.live)
	if err != nil {
		return nil, err
	}
	t.hasBegun = progress.HasBegun
	if !t.hasBegun && t.begin != nil {
		if err := t.begin(t.live, t.edit); err != nil {
			return nil, err
		}
		t.begin = nil
	}
	return progress.Next, nil
}

// write returns no error if it is worth going on. A patch that fails because the object has changed looks
// like one that is refused, so only the very same patch, due a second time, shows a refusal.
func (t *transaction) write(ctx context.Context, changes shape.Patch) error {
	last, next := t.last, attempt{changes: changes.JSON(), version: t.live.GetResourceVersion()}
	wasInVain := last.answer != nil || bytes.Equal(next.changes, last.changes)
	t.isBusy = t.isBusy || (wasInVain && next.version != last.version)
	next.patch = slices.Concat(guardOf(t.live, t.isBusy), changes).JSON()
	if isRepeat := bytes.Equal(next.patch, last.patch); isRepeat && last.answer == nil {
		return reason.Reason{Code: reason.NotTaken}
	} else if isRepeat && (isVerdict(last.answer) || !t.mayRetry(ctx)) {
		// The object has just been read, and the server has answered each write.
		t.mayHaveWritten = t.mayHaveWritten && (t.hasBegun || t.isUnanswered)
		message := apply.Explain(last.answer, t.live, t.mayHoldSecret)
		return reason.Reason{Code: reason.WriteFailed, Message: scrubbed(message, t.live, changes)}
	}
	objects, err := t.Cluster.For(t.Key, t.APIVersion)
	if err != nil {
		return err
	}
	options := metav1.PatchOptions{FieldManager: ownership.PlanManager}
	t.live, next.answer = objects.Patch(ctx, t.Name, types.JSONPatchType, next.patch, options)
	t.last = next
	t.mayHaveWritten = t.mayHaveWritten || !isVerdict(next.answer)
	t.isUnanswered = t.isUnanswered || isUnanswered(next.answer)
	return nil
}

func (t *transaction) mayRetry(ctx context.Context) bool {
	t.failures++
	select {
	case <-time.After(retryAfter):
		return t.failures < maxFailures
	case <-ctx.Done():
		return false
	}
}

// isVerdict reports whether the API server turned a request down, and so did nothing.
func isVerdict(err error) bool {
	status, isStatus := errors.AsType[*apierrors.StatusError](err)
	return isStatus && status.ErrStatus.Code >= http.StatusBadRequest && status.ErrStatus.Code < http.StatusInternalServerError
}

// isUnanswered reports whether the API server may still be at work on a request.
func isUnanswered(err error) bool {
	_, isStatus := errors.AsType[*apierrors.StatusError](err)
	if err == nil || !isStatus {
		return err != nil
	}
	// The server passes on a timeout of etcd's as an internal error.
	return apierrors.IsTimeout(err) || apierrors.IsServerTimeout(err) || strings.Contains(err.Error(), "timed out")
}

// scrubbed returns a message without the free text that an object has before a patch, or after it.
func scrubbed(message string, live *unstructured.Unstructured, patch shape.Patch) string {
	patched, _ := patch.On(live) // A patch that does not fit has put no value before the server.
	return freetext.Of(live, patched).Scrub(message)
}
