package helm

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/habits"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
)

// blindUpgrade is one of a release that could not be read. The objects' entries stand in for it.
type blindUpgrade struct {
	program Program
	mark    func(*unstructured.Unstructured) *unstructured.Unstructured
}

func (u blindUpgrade) run(reading owner.Reading, unread error) *owner.Run {
	steps := owner.NewSteps(reading, owner.Actions{
		Present: func(present *owner.Present) owner.Action { return u.apply(present) },
		Dropped: func(present *owner.Present) owner.Action { return owner.MayDelete{Unchanged: u.apply(present)} },
		Missing: func(create owner.Create) owner.Action {
			create.Next = u.mark(create.Next)
			return create
		},
	})
	overall := owner.Overall{Notes: slices.Concat(u.program.Notes, hooksNote(len(reading.Hooks)))}
	if reading.IsWhole {
		overall.Doubts = []reason.Reason{{Code: reason.ReleaseUnread, Message: unread.Error()}}
	} else if count := len(reading.Present) + len(reading.Dropped); count > 0 {
		overall.Notes = append(overall.Notes, reason.Reason{Code: reason.RecordUnread, Count: count})
	}
	return owner.NewRun(u.program.Run, reading, steps, overall)
}

func (u blindUpgrade) apply(present *owner.Present) *owner.Apply {
	settings := u.program.SettingsOf(present)
	applies, updates := habits.OwnersEntries(present.Ownership.Object, &present.Ownership.Spec.Owner)
	settings.Record = &owner.Record{Mark: u.mark, WasServerSide: len(applies) > 0}
	choice := chooseMethod(present, settings.Recorded)
	if choice.From == owner.FromEntries && len(applies) == 0 && !present.HasListedOwner() {
		choice = owner.MethodChoice{Doubt: reason.Reason{Code: reason.UnlistedManager, About: updates[0].Manager}}
	}
	return owner.NewApply(present, choice, settings)
}
