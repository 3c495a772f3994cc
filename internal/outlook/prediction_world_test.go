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
	"github.com/fieldwatch/fieldwatch/internal/teststage"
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
	otherItem = `.spec.template.env[name="Y"]`
)

type world struct {
	*rand.Rand
	*teststage.Stage
	removesKubectl bool
	script         []string
	values         int

	// standing has for each leaf who set or removed it last, and who has claimed it since. turns has all who changed it, with a gap for each new object.
	standing, turns map[string][]Who
	// final is standing as it was before the owner's next apply.
	final map[string][]Who
	// withItem has the leaves that were last changed by the coming or going of their item.
	withItem, finalWithItem map[string]bool
	held, holds, finalHolds teststage.Holdings
	finalObject             *unstructured.Unstructured
	wholeWrites             []string
	lastDeleter             string

	refusals, unrecorded []moment
	mapsAddedByOwner     []string
}

// moment is something that happened to a path, or with none to the object.
type moment struct {
	path, version string
	at            time.Time
	dropped       bool
}

func (w *world) chance(percent int) bool { return w.IntN(100) < percent }

func (w *world) note(format string, args ...any) {
	w.script = append(w.script, time.Now().Format(time.TimeOnly)+" "+fmt.Sprintf(format, args...))
}

func (w *world) play() {
	for range 3 + w.IntN(10) {
		time.Sleep([]time.Duration{0, time.Second, 5 * time.Second, 90 * time.Second}[w.IntN(4)])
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
			_, write := w.update()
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

func (w *world) newValue() string {
	w.values++
	return fmt.Sprint(w.values)
}

// update returns a write that can be tried more than once. It sets a leaf, or removes it or what it is in.
func (w *world) update() (path string, write func() (string, teststage.Attempt)) {
	who, path, value := updaters[w.IntN(len(updaters))], leaves[w.IntN(len(leaves))], any(w.newValue())
	if w.chance(25) {
		if value, path = nil, strings.TrimSuffix(path, ".value"); w.chance(50) {
			path = strings.TrimSuffix(path, ".port")
		}
	}
	return path, func() (string, teststage.Attempt) {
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
	refusal := moment{version: w.Live.GetResourceVersion()}
	if w.chance(15) {
		w.note("bob tries to delete")
		w.Delete("bob")
	} else {
		var write func() (string, teststage.Attempt)
		refusal.path, write = w.update()
		write()
	}
	refusal.at = time.Now()
	w.note("  refused")
	if w.refusals = append(w.refusals, refusal); w.chance(70) {
		time.Sleep(90 * time.Second)
	}
}

// race has two writes start from one version. The API server tries the loser again.
func (w *world) race() {
	_, loser := w.update()
	_, winner := w.update()
	loser()
	w.store(winner())
	w.store(loser())
}

func (w *world) delete(user string) {
	w.note("%s deletes", user)
	if w.lastDeleter = user; user == teststage.Owner {
		w.unrecorded = append(w.unrecorded, moment{})
	}
	w.Delete(user).Store()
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
		w.unrecorded = append(w.unrecorded, moment{path: path, dropped: true})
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
	w.store(owner, w.Create(owner, w.Config))
}

// store lets a write land, and notes what it did to each leaf.
func (w *world) store(writer string, attempt teststage.Attempt) {
	var who Who
	who.User, who.Manager, _ = strings.Cut(writer, "/")
	before := w.Live
	attempt.Store()
	w.held, w.holds = w.holds, teststage.HoldingsOf(w.Live)
	w.note("  stored as version %s", w.Live.GetResourceVersion())
	for _, leaf := range leaves {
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
		w.mapsAddedByOwner = append(w.mapsAddedByOwner, path)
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
	holds := func(who Who) bool { return w.holds.Has(who.Manager, path) }
	held := func(who Who) bool { return w.held.Has(who.Manager, path) }
	switch {
	case changed:
		w.standing[path], w.turns[path] = []Who{who}, append(w.turns[path], who)
	case ownerResetsValue:
		w.standing[path] = slices.DeleteFunc(w.standing[path], func(earlier Who) bool { return w.held.Has(earlier.Manager, path+".value") })
		w.turns[path] = append(w.turns[path], who)
	case !held(who) && holds(who) && (!isItem || who.Manager == "gitops" || who.User == teststage.Owner):
		w.standing[path], w.turns[path] = append(w.standing[path], who), append(w.turns[path], who)
	}
	w.standing[path] = slices.DeleteFunc(w.standing[path], func(earlier Who) bool {
		lost := !changed && is != nil && held(earlier) && !holds(earlier)
		if lost && earlier == who {
			w.unrecorded = append(w.unrecorded, moment{path: path}) // An applier let go of a field that others hold.
		}
		return lost
	})
}

// pathsOf returns the tracked paths that a finding is about.
func pathsOf(f Finding) []string {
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

func isWriter(f Finding) func(Who) bool {
	return func(who Who) bool { return who == f.Who || f.User == "" && who.Manager == f.Manager }
}

// stands reports whether the writer's write is the one in place. A scan claims only a hold, which for an item or a map may be on a part.
func (w *world) stands(f Finding) bool {
	paths := pathsOf(f)
	if f.Write == nil && f.Outlook.Meaning().Open {
		return w.finalHolds.Has(f.Manager, f.Path)
	}
	return slices.ContainsFunc(paths, func(path string) bool {
		isGone := valueAt(w.finalObject, path) == nil
		// A value that came or went with its item is the item's finding.
		withItem := f.Write != nil && f.Change != analysis.Claimed && w.finalWithItem[path]
		return !withItem && isGone == (f.Change == analysis.Removed) && slices.ContainsFunc(w.final[path], isWriter(f))
	})
}

func (w *world) stored(f Finding) bool {
	return f.Writes > 0 || w.stands(f) && f.Change != analysis.Removed && !strings.HasSuffix(f.Path, "]") && !strings.HasSuffix(f.Path, ".value")
}

// fought reports whether the writer is X or Y in some X, Y, X on one object.
func (w *world) fought(f Finding) bool {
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
