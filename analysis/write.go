package analysis

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fieldwatch/fieldwatch/internal/fields/kinds"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Write is one create, update or delete.
type Write struct {
	// Before is nil for a create, and After for a delete. A nil pointer of any type will do.
	Before, After runtime.Object
	// User and Groups are who the API server authenticated. Without a user, manager names alone decide.
	User   string
	Groups []string
	// Manager is the request's fieldManager. Without it, the name is recovered from managedFields where it can be.
	Manager     string
	Subresource string
	// Time is when the write was made. Without it, an entry that is dated in the future can hide a nameless write.
	Time time.Time
	// Scale is set for the scale subresource. Before and After are then both the parent, as it was.
	Scale *Scale
	// OwnerUsers, if set, helps to tell the owner's writes that have no manager name, where the policy names no users.
	OwnerUsers OwnerUsers
}

// OwnerUsers knows who has been seen to write under the owners' manager names.
type OwnerUsers interface {
	// HasUser reports whether the user has written under any name of the policy's owner.
	HasUser(policy, user string) bool
	// HasUsersOf reports whether any user is known for one name of the policy's owner.
	HasUsersOf(policy, manager string) bool
}

// Scale is a write to the scale subresource.
type Scale struct {
	// Keys lead to the replica count in the parent, as "spec", "replicas" do.
	Keys     []string
	From, To int64
}

// Judge returns what a write means under each of the policies that manages the object: at most one
// finding on its fields, one more if it pauses or resumes the object, and one more if it moves the object
// to another component. A write that is expected gives none. An error means that the write could not
// be judged, as when ctx ends first.
func Judge(ctx context.Context, write Write, inForce ...*policies.FieldPolicy) ([]Finding, error) {
	parsed, err := parse(write)
	if err != nil {
		return nil, err
	}
	var findings []Finding
	for _, policy := range inForce {
		j := newJudgement(parsed, policy)
		if !j.isManaged() || (j.isRoutine() && !j.togglesPause() && !j.movesComponent()) {
			continue
		}
		if err := parsed.analyze(ctx); err != nil {
			return nil, err
		}
		findings = append(findings, j.findings()...)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	return findings, nil
}

// parsedWrite is what all the policies that judge a write share.
type parsedWrite struct {
	Write
	before, after *ownership.Object
	effect        ownership.Effect
	analyzed      bool
}

func parse(write Write) (*parsedWrite, error) {
	before, beforeErr := kinds.Parse(write.Before)
	after, afterErr := kinds.Parse(write.After)
	if err := cmp.Or(beforeErr, afterErr); err != nil {
		return nil, err
	}
	if (before == nil && after == nil) || (write.Scale != nil && before == nil) {
		return nil, errors.New("the write has no object")
	}
	return &parsedWrite{Write: write, before: before, after: after}, nil
}

func (w *parsedWrite) analyze(ctx context.Context) (err error) {
	switch {
	case w.analyzed || w.after == nil:
	case w.Scale != nil:
		scale := ownership.Scale{Keys: w.Scale.Keys, From: strconv.FormatInt(w.Scale.From, 10), To: strconv.FormatInt(w.Scale.To, 10)}
		w.effect = scale.Effect(w.before, w.Manager)
	default:
		w.effect, err = ownership.Analyze(ctx, ownership.Write{
			Before:      w.before,
			After:       w.after,
			Manager:     w.Manager,
			Subresource: w.Subresource,
			Time:        w.Time,
		})
	}
	w.analyzed = true
	return err
}

func (w *parsedWrite) object() *ownership.Object {
	return cmp.Or(w.after, w.before)
}

func (w *parsedWrite) operation() Operation {
	switch {
	case w.before == nil:
		return Create
	case w.after == nil:
		return Delete
	default:
		return Update
	}
}
