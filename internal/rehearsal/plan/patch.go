package plan

import (
	"context"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/edit"
)

// entriesPointer is what the path of each operation on an entry starts with. Its index follows.
const entriesPointer = "/metadata/managedFields/"

var statusPath = fieldpath.MakePathOrDie("status")

// tryPatch builds the patch, and returns what the API server would store.
func (p *planner) tryPatch(ctx context.Context) (*unstructured.Unstructured, error) {
	fields := p.patchedFields()
	var reliedOn, edited []fieldpath.Path
	for _, f := range fields {
		reliedOn = append(reliedOn, f.root)
		if f.Action.ChangesValue() {
			edited = append(edited, f.root)
		}
	}
	valueTests, testsAllValues := shape.Tests(p.live, reliedOn)
	before := p.Ownership.Ledger
	entryTests, entryEdits := p.entryOperations(before, p.receiver.LedgerAfter(holdsOf(fields)), !testsAllValues)
	p.plan.Patch = slices.Concat(p.identityTests(reliedOn), entryTests, valueTests, entryEdits, p.towardsSent(edited))
	return p.Rehearser.Server.Patch(ctx, p.plan.Patch)
}

// towardsSent gives paths the owner's values, and removes those that the owner does not send.
func (p *planner) towardsSent(paths []fieldpath.Path) shape.Patch {
	return shape.Towards(p.live, p.sent, slices.Concat(paths, p.Ownership.AliasesOf(paths)))
}

// identityTests include the generation where the rehearsal rests on the spec as a whole, and no status write can change the generation.
func (p *planner) identityTests(reliedOn []fieldpath.Path) shape.Patch {
	tests := shape.Patch{shape.NewOperation("test", "/metadata/uid", p.Live.GetUID())}
	isInSpec := func(path fieldpath.Path) bool { return *path[0].FieldName != "metadata" }
	if generation := p.Live.GetGeneration(); generation > 0 && p.Rehearser.HasStatus && slices.ContainsFunc(reliedOn, isInSpec) {
		tests = append(tests, shape.NewOperation("test", "/metadata/generation", generation))
	}
	return tests
}

// entryOperations turn one ledger into another, entry by entry, so that the entries of status writers stay as they then are.
// Besides the entries that change, they test the owner's and each applier's,
// because only an apply can come to hold a field without changing it.
func (p *planner) entryOperations(before, after *ownership.Ledger, needsTimes bool) (tests, edits shape.Patch) {
	for i, entry := range after.Entries {
		pointer := entriesPointer + strconv.Itoa(i)
		switch {
		case i >= len(before.Entries):
			edits = append(edits, shape.NewOperation("add", entriesPointer+"-", entry.ManagedFieldsEntry))
		case entry != before.Entries[i]:
			// The API server drops an entry that holds nothing. To remove it here would move the others.
			tests = append(tests, entryTests(pointer, before.Entries[i], needsTimes)...)
			edits = append(edits, shape.NewOperation("replace", pointer+"/fieldsV1", entry.FieldsV1))
		case entry == p.receiver.Entry, entry.IsApply() && !entry.Holds(statusPath):
			tests = append(tests, entryTests(pointer, entry, false)...)
		}
	}
	return tests, edits
}

// entryTests leave out the time of an entry that status writes go to, unless it has to stand in for a value that may be secret.
func entryTests(pointer string, entry *ownership.LedgerEntry, needsTime bool) shape.Patch {
	isTimeSteady := !entry.Holds(statusPath) && entry.Manager != ownership.PlanManager
	if isTimeSteady || needsTime {
		return shape.Patch{shape.NewOperation("test", pointer, entry.ManagedFieldsEntry)}
	}
	return shape.Patch{
		shape.NewOperation("test", pointer+"/manager", entry.Manager),
		shape.NewOperation("test", pointer+"/fieldsV1", entry.FieldsV1),
	}
}

// addFollowUp hands the patch's own entry to the owner, in the plan and in the patched object.
func (p *planner) addFollowUp(patched *unstructured.Unstructured) error {
	before, err := ownership.LedgerOf(patched)
	if err != nil {
		return err
	}
	own := before.Find(metav1.ManagedFieldsEntry{
		Manager:    ownership.PlanManager,
		Operation:  metav1.ManagedFieldsOperationUpdate,
		APIVersion: p.APIVersion,
	})
	if own == nil || !p.changesValues() {
		return nil
	}
	after := before.Merged(p.receiver.Entry.ManagedFieldsEntry, func(entry *ownership.LedgerEntry) bool { return entry == own })
	tests, edits := p.entryOperations(before, after, false)
	p.plan.FollowUp = slices.Concat(p.identityTests(nil), tests, edits)
	patched.SetManagedFields(after.ManagedFields())
	return nil
}

// addEdit takes the object as the API server stores it after both patches.
func (p *planner) addEdit(stored *unstructured.Unstructured) error {
	if p.plan.Patch == nil {
		return nil
	}
	patched, err := p.plan.Patch.On(p.Live)
	if err != nil {
		return err
	}
	p.plan.Edit, err = edit.New(p.Rehearser.Kind, edit.Versions{Live: p.Live, Patched: patched, Stored: stored})
	if err != nil {
		return err
	}
	// Once the owner has applied again, it may want other values.
	if p.Entry != nil {
		p.plan.Edit.Witness(p.Entry)
	}
	if !p.IsNeverSaved {
		p.plan.Edit.ForgetSecrets(p.Rehearser.Kind, p.Live, p.Ownership.Ledger)
	}
	return nil
}
