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
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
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
	// mayLoseData is true if the user has accepted that.
	mayLoseData bool

	edit *edit.Edit
	// live is nil when it has to be read.
	live     *unstructured.Unstructured
	failures int
	last     attempt
	guard    guard
	state    state
}

// state is what the writes so far, and the latest reading, show of the object.
type state struct {
	writes   writes
	progress edit.Progress
}

// writes is what may have become of those that were sent. A greater value outranks a lesser.
type writes int

const (
	noneStored writes = iota
	mayBeStored
	// mayBeUnderWay means that one has had no answer, and may yet be stored.
	mayBeUnderWay
)

func writesAfter(answer error) writes {
	switch {
	case isUnanswered(answer):
		return mayBeUnderWay
	case isVerdict(answer):
		return noneStored
	default:
		return mayBeStored
	}
}

// outcome takes the error with which the transaction has ended.
func (s state) outcome(err error) State {
	switch {
	case err == nil && s.writes == noneStored:
		return NothingToDo
	case err == nil:
		return Done
	case s.progress.HasBegun:
		return Halfway
	case s.writes == noneStored:
		return Unchanged
	default:
		return Unsure
	}
}

// attempt is a write: its changes, the whole patch, the version that it was meant for, and its error.
type attempt struct {
	changes, patch []byte
	version        string
	answer         error
}

func (w Writer) newTransaction(ref owner.Ref, schemas *apply.Schemas) *transaction {
	isAccepted := preview.AcceptsObject(w.Accept, ref.Key, w.Cluster.Kinds)
	return &transaction{Writer: w, Ref: ref, schemas: schemas, mayLoseData: isAccepted}
}

func (t *transaction) run(ctx context.Context) Outcome {
	err := t.complete(ctx)
	outcome := Outcome{Key: t.Key, State: t.state.outcome(err)}
	if err != nil {
		outcome.Why = reason.Of(err)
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
		next, err := t.nextWrite(ctx, kind)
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
		t.state.progress = edit.Progress{}
		return reason.Reason{Code: reason.Gone}
	case isVerdict(err) || !t.mayRetry(ctx):
		return reason.ForUnread("the object", err)
	default:
		return nil
	}
}

// nextWrite returns nil if the edit is complete.
func (t *transaction) nextWrite(ctx context.Context, kind *apply.Kind) (_ shape.Patch, err error) {
	if t.edit == nil {
		if t.edit, err = t.describe(kind, t.live); err != nil {
			return nil, err
		}
	}
	progress, err := t.edit.In(kind, t.live)
	if err != nil {
		return nil, err
	}
	t.state.progress = progress
	if !progress.HasBegun && t.begin != nil {
		if err := t.checkLosses(ctx, progress.Next); err != nil {
			return nil, err
		}
		if err := t.begin(t.live, t.edit); err != nil {
			return nil, err
		}
		t.begin = nil
	}
	return progress.Next, nil
}

// checkLosses looks at the object as it is now. A saved plan may be older than a volume's release, and an undo has no plan.
func (t *transaction) checkLosses(ctx context.Context, patch shape.Patch) error {
	patched, err := patch.On(t.live)
	if err != nil || t.mayLoseData {
		return err
	}
	if losses := preview.LossByUpdate(ctx, t.Cluster, t.live, patched); len(losses) > 0 {
		what := losses[0].Why.About
		if losses[0].Code == reason.LosesReleasedVolume {
			what = "the released volume"
		}
		return reason.Reason{Code: reason.WriteLosesData, About: t.Kind + "/" + t.Name, Message: what}
	}
	return nil
}

// write returns no error if it is worth going on. A patch that fails because the object has changed looks
// like one that is refused, so only the very same patch, due a second time, shows a refusal.
func (t *transaction) write(ctx context.Context, changes shape.Patch) error {
	last, next := t.last, attempt{changes: changes.JSON(), version: t.live.GetResourceVersion()}
	wasInVain := last.answer != nil || bytes.Equal(next.changes, last.changes)
	if wasInVain && next.version != last.version {
		t.guard = byContent
	}
	next.patch = slices.Concat(t.guard.on(t.live), changes).JSON()
	if isRepeat := bytes.Equal(next.patch, last.patch); isRepeat && last.answer == nil {
		return reason.Reason{Code: reason.NotTaken}
	} else if isRepeat && (isVerdict(last.answer) || !t.mayRetry(ctx)) {
		if t.state.writes == mayBeStored && !t.state.progress.HasBegun {
			t.state.writes = noneStored // The object has just been read, and the server has answered each write.
		}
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
	t.state.writes = max(t.state.writes, writesAfter(next.answer))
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
