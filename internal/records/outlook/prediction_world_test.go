package outlook

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
	"github.com/fieldwatch/fieldwatch/internal/testing/teststage"
)

// This file plays the stories, and keeps the truth: it sees every value, and knows which writes were stored.

var (
	leaves    = []string{owned, free, ".spec.probe.path", ".spec.probe.port", item + ".value", otherItem + ".value"}
	wholeMaps = []string{".spec.probe", ".spec.template"}
	// Two of the updaters share a manager name.
	updaters = []string{"ann/kubectl-edit", "bob/kubectl-edit", "bot/sync"}
)

const (
	applier   = "ci/gitops"
	replicas  = ".spec.replicas"
	otherItem = `.spec.template.env[name="Y"]`
)

type world struct {
	*rand.Rand
	*teststage.Stage
	removesKubectl bool
	// isVaried adds the rarer plays and owners.
	isVaried bool
	script   []string
	values   int

	// standing has for each leaf who set or removed it last, and who has claimed it since.
	// turns has all who changed it, with a gap for each new object.
	standing, turns map[string][]Who
	// final is standing as it was before the owner's next apply.
	final map[string][]Who
	// withItem has the leaves that were last changed by the coming or going of their item.
	withItem, finalWithItem map[string]bool
	held, holds, finalHolds teststage.Holdings
	finalObject             *unstructured.Unstructured
	wholeWrites             []string
	lastDeleter             string

	// isStored has the records of the writes that landed, and refused those of the writes that were turned down.
	isStored map[*record.Record]bool
	refused  []*record.Record
	// unrecorded are the events that leave no record, as docs/outlooks.md names them.
	unrecorded []moment
}

// moment is something that happened to a path, or with none to the object.
type moment struct {
	what, path string
	at         time.Time
}

// The events that leave no record.
const (
	ownerDeletes  = "the owner's delete"
	ownerDrops    = "the owner's ceasing to send a field"
	applierLetsGo = "an applier's letting go"
	ownerAddsMap  = "the owner's adding a map"
	ownerPutsBack = "the owner's putting back a removed field"
	handOver      = "a hand-over"
	backToDefault = "a removal that brings back a default"
)

func (w *world) leavesNoRecord(what, path string) {
	w.unrecorded = append(w.unrecorded, moment{what: what, path: path, at: time.Now()})
}

func (w *world) chance(percent int) bool { return w.IntN(100) < percent }

func (w *world) note(format string, args ...any) {
	w.script = append(w.script, time.Now().Format(time.TimeOnly)+" "+fmt.Sprintf(format, args...))
}

func (w *world) play() {
	for range 3 + w.IntN(10) {
		time.Sleep([]time.Duration{0, time.Second, 5 * time.Second, 90 * time.Second}[w.IntN(4)])
		if w.isVaried && w.Live != nil && w.chance(25) {
			w.playVaried()
			continue
		}
		switch n := w.IntN(100); {
		case w.Live == nil || n < 15:
			w.ownerApplies()
		case n < 25:
			w.upgrade()
		case n < 35:
			w.note("scan")
			w.Scan()
		case n < 43:
			w.refuse()
		case n < 48:
			w.race()
		case n < 51:
			w.delete([]string{"ann", teststage.Owner}[w.IntN(2)])
		case n < 63:
			w.apply()
		default:
			write := w.update()
			w.store(write())
		}
	}
	time.Sleep(90 * time.Second)
	w.Scan()
	w.finalObject, w.finalHolds, w.finalWithItem = w.Live, w.holds, maps.Clone(w.withItem)
	w.final = map[string][]Who{}
	for path, writers := range w.standing {
		w.final[path] = slices.Clone(writers)
	}
}

func (w *world) playVaried() {
	switch w.IntN(3) {
	case 0:
		w.values++
		w.note("scaler scales to %d", w.values+1)
		w.store("scaler/kubectl", w.Scale("scaler/kubectl", int64(w.values+1)))
	case 1:
		manager := []string{"kubectl-edit", "sync", "gitops"}[w.IntN(3)]
		w.note("admin hands over what %s holds", manager)
		if w.holds.Has(teststage.Owner, "") {
			w.store("admin/patch", w.HandOver("admin/patch", manager))
			w.leavesNoRecord(handOver, "")
		}
	default:
		// The same write over and over is what the webhook folds.
		write := w.update()
		for range 3 {
			w.store(write())
			time.Sleep(time.Duration(w.IntN(4)) * time.Second)
			w.ownerApplies()
		}
		w.store(write())
	}
}

func (w *world) newValue() string {
	w.values++
	return fmt.Sprint(w.values)
}

// update returns a write that can be tried more than once. It sets a leaf, or removes it or what it is in.
func (w *world) update() func() (string, teststage.Attempt) {
	who, path, value := updaters[w.IntN(len(updaters))], leaves[w.IntN(len(leaves))], any(w.newValue())
	if w.chance(25) {
		value, path = nil, strings.TrimSuffix(path, ".value")
		if w.chance(50) {
			path = strings.TrimSuffix(path, ".port")
		}
	}
	return func() (string, teststage.Attempt) {
		w.note("%s tries %s = %v at version %s", who, path, value, w.Live.GetResourceVersion())
		return who, w.Set(who, path, value)
	}
}

func (w *world) apply() {
	spec := tree{}
	for range w.IntN(3) {
		path := leaves[w.IntN(len(leaves))]
		value := valueAt(w.Live, path)
		if value == nil || w.chance(50) {
			value = w.newValue()
		}
		teststage.Put(tree{"spec": spec}, path, value)
	}
	w.note("%s applies %v", applier, spec)
	w.store(applier, w.Apply(applier, spec))
}

func (w *world) refuse() {
	var attempt teststage.Attempt
	if w.chance(15) {
		w.note("bob tries to delete")
		attempt = w.Delete("bob")
	} else {
		write := w.update()
		_, attempt = write()
	}
	w.note("  refused")
	w.refused = append(w.refused, attempt.Records...)
	if w.chance(70) {
		time.Sleep(90 * time.Second)
	}
}

// race has two writes start from one version. The API server tries the loser again.
func (w *world) race() {
	loser := w.update()
	winner := w.update()
	loser()
	w.store(winner())
	w.store(loser())
}

func (w *world) delete(user string) {
	w.note("%s deletes", user)
	w.lastDeleter = user
	if user == teststage.Owner {
		w.leavesNoRecord(ownerDeletes, "")
	}
	w.land(w.Delete(user))
	w.wholeWrites = append(w.wholeWrites, user+" "+string(analysis.Delete))
	clear(w.standing)
	w.holds = nil
	for path := range w.turns {
		w.turns[path] = append(w.turns[path], Who{})
	}
}

func (w *world) upgrade() {
	path, value := leaves[w.IntN(len(leaves))], any(w.newValue())
	if w.chance(25) {
		value, path = nil, strings.TrimSuffix(path, ".value")
		w.leavesNoRecord(ownerDrops, path)
	}
	teststage.Put(tree{"spec": w.Config}, path, value)
	w.note("the owner now sends %s = %v", path, value)
	w.ownerApplies()
}

func (w *world) ownerApplies() {
	const owner = teststage.Owner + "/" + teststage.Owner
	w.note("the owner applies")
	if w.removesKubectl && w.Live != nil {
		w.store(owner, w.Edit(owner, teststage.MergeIntoOwner(func(manager string) bool { return strings.HasPrefix(manager, "kubectl") })))
	}
	w.store(owner, w.OwnersApply())
}

func (w *world) land(attempt teststage.Attempt) {
	attempt.Store()
	for _, r := range attempt.Records {
		w.isStored[r] = true
	}
}

// store lets a write land, and notes what it did to each leaf.
func (w *world) store(writer string, attempt teststage.Attempt) {
	var who Who
	who.User, who.Manager, _ = strings.Cut(writer, "/")
	before := w.Live
	w.land(attempt)
	w.held, w.holds = w.holds, teststage.HoldingsOf(w.Live)
	w.note("  stored as version %s", w.Live.GetResourceVersion())
	for _, leaf := range append([]string{replicas}, leaves...) {
		w.track(leaf, who, before)
		if parent, inItem := strings.CutSuffix(leaf, ".value"); inItem {
			w.track(parent, who, before)
			if !reflect.DeepEqual(valueAt(before, leaf), valueAt(w.Live, leaf)) {
				w.withItem[leaf] = valueAt(before, parent) == nil || valueAt(w.Live, parent) == nil
			}
		}
	}
	for _, path := range wholeMaps {
		w.trackMap(path, who, before)
	}
}

// trackMap follows a map's coming and going, which is a finding of its own when the map is empty.
func (w *world) trackMap(path string, who Who, before *unstructured.Unstructured) {
	existed, exists := hasMap(before, path), hasMap(w.Live, path)
	if existed == exists {
		return
	}
	if exists && who.User == teststage.Owner {
		w.leavesNoRecord(ownerAddsMap, path)
	}
	w.standing[path], w.turns[path] = []Who{who}, append(w.turns[path], who)
}

// hasMap is true for one that an apply has left null.
func hasMap(object *unstructured.Unstructured, path string) bool {
	spec, _ := valueAt(object, ".spec").(tree)
	_, found := spec[strings.TrimPrefix(path, ".spec.")]
	return found
}

func (w *world) track(path string, who Who, before *unstructured.Unstructured) {
	was, is := valueAt(before, path), valueAt(w.Live, path)
	changed := !reflect.DeepEqual(was, is)
	isItem, ownerResetsValue := strings.HasSuffix(path, "]"), false
	if isItem {
		changed, ownerResetsValue = (was == nil) != (is == nil), changed && who.User == teststage.Owner
	}
	if was == nil && is != nil && who.User == teststage.Owner {
		w.leavesNoRecord(ownerPutsBack, path)
	}
	if changed && is == "default" && who.User != teststage.Owner {
		w.leavesNoRecord(backToDefault, path)
	}
	holds := func(who Who) bool { return w.holds.Has(who.Manager, path) }
	held := func(who Who) bool { return w.held.Has(who.Manager, path) }
	switch {
	case changed:
		w.standing[path], w.turns[path] = []Who{who}, append(w.turns[path], who)
	case ownerResetsValue:
		w.standing[path] = slices.DeleteFunc(w.standing[path], func(earlier Who) bool {
			isHandedOver := !held(earlier)
			return isHandedOver || w.held.Has(earlier.Manager, path+".value")
		})
		w.turns[path] = append(w.turns[path], who)
	case !held(who) && holds(who) && (!isItem || who.Manager == "gitops" || who.User == teststage.Owner):
		w.standing[path], w.turns[path] = append(w.standing[path], who), append(w.turns[path], who)
	}
	w.standing[path] = slices.DeleteFunc(w.standing[path], func(earlier Who) bool {
		// A hand-over takes the hold, and leaves the value.
		lost := !changed && is != nil && held(earlier) && !holds(earlier) && (who.User != "admin" || w.held.Has(teststage.Owner, path))
		if lost && earlier == who {
			w.leavesNoRecord(applierLetsGo, path)
		}
		return lost
	})
}

// pathsOf returns the tracked paths that a finding is about.
func pathsOf(f Prediction) []string {
	switch {
	case f.Fields == 0:
		return []string{f.Path}
	case f.Path == ".spec.probe":
		return []string{f.Path + ".path", f.Path + ".port"}
	case f.Path == ".spec.template":
		return []string{item, otherItem}
	default:
		return []string{f.Path}
	}
}

func isWriter(f Prediction) func(Who) bool {
	return func(who Who) bool {
		return who == f.Who || f.User == "" && who.Manager == f.Manager || f.Manager == "" && who.User == f.User
	}
}

// stands reports whether the writer's write is the one in place. A scan claims only a hold, which for an item or a map may be on a part.
func (w *world) stands(f Prediction) bool {
	paths := pathsOf(f)
	if f.Write == nil && f.Outlook.Meaning().Open && f.handedOver == nil {
		return w.finalHolds.Has(f.Manager, f.Path)
	}
	return slices.ContainsFunc(paths, func(path string) bool {
		isGone := valueAt(w.finalObject, path) == nil
		// A value that came or went with its item is the item's finding.
		withItem := f.Write != nil && f.Change != analysis.Claimed && w.finalWithItem[path]
		return !withItem && isGone == (f.Change == analysis.Removed) && slices.ContainsFunc(w.final[path], isWriter(f))
	})
}

// stored reports whether the very attempt that a finding rests on landed.
func (w *world) stored(f Prediction) bool {
	return slices.ContainsFunc(w.Records, func(r *record.Record) bool {
		return w.isStored[r] && r.User == f.User && r.Time.Equal(f.Write.Time())
	})
}

// fought reports whether the writer is X or Y in some X, Y, X on one object.
func (w *world) fought(f Prediction) bool {
	for _, path := range pathsOf(f) {
		for i, first := range w.turns[path] {
			others := []Who{}
			for _, next := range w.turns[path][i+1:] {
				if next == (Who{}) || first == (Who{}) {
					break
				}
				if next == first && len(others) > 0 && (isWriter(f)(first) || slices.ContainsFunc(others, isWriter(f))) {
					return true
				} else if next != first {
					others = append(others, next)
				}
			}
		}
	}
	return false
}
