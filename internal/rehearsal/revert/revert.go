// Package revert applies a plan, and takes that back. It is the only package that changes an object.
package revert

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/edit"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/plan"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
)

// Outcome is what became of one object.
type Outcome struct {
	Key   cluster.Key
	State State
	// Why explains any state but Done and NothingToDo.
	Why reason.Reason
}

// State is what is known of an object afterwards.
type State int

// The states.
const (
	Done State = iota
	// NothingToDo means that it was as wanted already.
	NothingToDo
	Unchanged
	// Halfway means that it has the values, and that some are still held by fieldwatch-plan.
	Halfway
	// Unsure means that a write may or may not have been stored.
	Unsure
)

// IsSuccess reports whether the object is as wanted.
func (o Outcome) IsSuccess() bool {
	return o.State == Done || o.State == NothingToDo
}

// Observer is told what happens, from several goroutines.
type Observer interface {
	// Saving names the folder, before the first write.
	Saving(folder string)
	Finished(Outcome)
}

// Writer makes the writes of one revert, or of one undo.
type Writer struct {
	Cluster  *cluster.Client
	Observer Observer
	// Interrupt, once it is closed, keeps further objects from being started. The context ends those under way.
	Interrupt <-chan struct{}
	// Accept names the objects whose write may lose data.
	Accept []preview.Acceptance
}

// Apply returns the folder with the copies of the objects that it may have changed, or "" if it changed none.
func (w Writer) Apply(ctx context.Context, plans *plan.Plans, within string) (folder string) {
	copies := &newFolder{within: within, clusterID: plans.ClusterID, onMade: w.Observer.Saving}
	schemas := apply.NewSchemas(w.Cluster.OpenAPI)
	cluster.AtMost(objectsAtOnce, plans.WithPatches(), func(p *plan.Plan) bool {
		var saved string
		t := w.newTransaction(owner.Ref{Key: p.Key(), APIVersion: p.APIVersion}, schemas)
		t.mayLoseData = t.mayLoseData || len(p.LossesWhy) > 0 // Such a plan has a patch only if that was accepted.
		t.describe = func(kind *apply.Kind, live *unstructured.Unstructured) (*edit.Edit, error) {
			return w.editOf(ctx, p, kind, live)
		}
		t.begin = func(live *unstructured.Unstructured, made *edit.Edit) (err error) {
			if err := w.checkBasis(ctx, p.Basis); err != nil {
				return err
			}
			if saved, err = copies.add(Saved{Object: live, Edit: made, Basis: p.Basis}); err != nil {
				return reason.Reason{Code: reason.NotSaved, Message: err.Error()}
			}
			return nil
		}
		outcome := t.run(ctx)
		if saved != "" && t.state.writes == noneStored {
			copies.remove(saved)
		}
		w.Observer.Finished(outcome)
		return true
	})
	return copies.close()
}

// checkBasis finds a run of the owner's that has left no trace in the object, or none yet. A user who may not look has to go without.
func (w Writer) checkBasis(ctx context.Context, basis owner.Basis) error {
	for _, record := range []struct{ name, version string }{{basis.Name, basis.ResourceVersion}, {basis.Successor, ""}} {
		if record.name == "" {
			continue
		}
		key := cluster.Key{GroupKind: schema.GroupKind{Kind: basis.Kind}, Namespace: basis.Namespace, Name: record.name}
		switch found, err := cluster.GetOnce[metav1.PartialObjectMetadata](ctx, w.Cluster, key); {
		case apierrors.IsForbidden(err), cluster.IsAbsent(err) && record.version == "":
		case err != nil && !cluster.IsAbsent(err):
			return reason.ForUnread(key.String(), err)
		case err != nil || found.Content.ResourceVersion != record.version:
			return reason.Reason{Code: reason.OwnerRanSince}
		}
	}
	return nil
}

// Overtaken returns the objects of a folder whose owner has run since the revert, as far as that can be read.
func (w Writer) Overtaken(ctx context.Context, folder *Folder) []cluster.Key {
	return slices.Concat(cluster.Concurrently(folder.Saved, func(saved Saved) []cluster.Key {
		key := cluster.KeyOf(saved.Object)
		live, err := w.Cluster.Get(ctx, key, saved.Object.GetAPIVersion())
		if err != nil || saved.isUndone() {
			return nil
		}
		if saved.Edit.HasWitnessWritten(live) || errors.Is(w.checkBasis(ctx, saved.Basis), reason.Reason{Code: reason.OwnerRanSince}) {
			return []cluster.Key{key}
		}
		return nil
	})...)
}

// Undo puts back the fields that a revert touched, with their holders.
func (w Writer) Undo(ctx context.Context, folder *Folder) {
	schemas := apply.NewSchemas(w.Cluster.OpenAPI)
	cluster.AtMost(objectsAtOnce, folder.Saved, func(saved Saved) bool {
		t := w.newTransaction(owner.Ref{Key: cluster.KeyOf(saved.Object), APIVersion: saved.Object.GetAPIVersion()}, schemas)
		t.describe = func(kind *apply.Kind, _ *unstructured.Unstructured) (*edit.Edit, error) {
			return saved.Edit.Reversed(kind, saved.Object), nil
		}
		t.begin = func(*unstructured.Unstructured, *edit.Edit) error {
			if saved.isUndone() {
				return reason.Reason{Code: reason.UndoneBefore}
			}
			return nil
		}
		t.mayHoldSecret = saved.Object
		outcome := t.run(ctx)
		if outcome.State == Done {
			saved.markUndone()
		}
		w.Observer.Finished(outcome)
		return true
	})
}

// ErrOtherCluster is for a plan or a folder that was made elsewhere.
var ErrOtherCluster = errors.New("this is not the cluster that the plan was made on; nothing was changed")

// CheckCluster compares the UID of kube-system. If either is not known, each object's own UID still guards it.
func CheckCluster(ctx context.Context, client *cluster.Client, wanted string) error {
	if wanted == "" {
		return nil
	}
	system, err := client.Get(ctx, cluster.Key{GroupKind: schema.GroupKind{Kind: "Namespace"}, Name: metav1.NamespaceSystem}, "v1")
	switch {
	case apierrors.IsForbidden(err):
		return nil
	case err != nil:
		return fmt.Errorf("asking which cluster this is: %w; nothing was changed", err)
	case string(system.GetUID()) != wanted:
		return ErrOtherCluster
	default:
		return nil
	}
}

// objectsAtOnce is small, so that an interrupt stops a revert soon.
const objectsAtOnce = 4
