package outlook

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/record"
	"github.com/fieldwatch/fieldwatch/internal/teststage"
)

var (
	stories   = flag.Int("stories", 2000, "how many random stories to check")
	firstSeed = flag.Uint64("stories.seed", 1, "the seed of the first story")
)

// TestOutlooksComeTrue plays random stories, reports on them, then plays the owner's next apply and checks each claim.
func TestOutlooksComeTrue(t *testing.T) {
	seen, faults := map[string]int{}, []string(nil)
	for n := range uint64(*stories) {
		synctest.Test(t, func(t *testing.T) {
			w := newWorld(*firstSeed + n)
			w.play()
			records, before := slices.Clone(w.Records), w.finalObject
			w.ownerApplies()
			for _, input := range inputsOf(records) {
				if found := w.check(t, input, before, seen); len(found) > 0 {
					faults = append(faults, fmt.Sprintf("seed %d, %s: %s\n%s", *firstSeed+n, input.name, found[0], strings.Join(w.script, "\n")))
					return
				}
			}
		})
		if len(faults) == 8 {
			break
		}
	}
	t.Log(seen)
	if len(faults) > 0 {
		t.Fatal(strings.Join(faults, "\n"))
	}
	for _, meaning := range Meanings {
		assert.Positive(t, seen["both "+string(meaning.Outlook)]+seen["scans "+string(meaning.Outlook)], "the generator never made: %s", meaning.Outlook)
	}
	for _, name := range []string{"log", "both"} {
		assert.LessOrEqual(t, 20*(seen[name+" held"]+seen[name+" unknown"]), seen[name], "with the whole log, at most 1 finding in 20 is held or unknown")
	}
}

type input struct {
	name    string
	records []*record.Record
}

func inputsOf(records []*record.Record) []input {
	only := func(scans bool) []*record.Record {
		return slices.DeleteFunc(slices.Clone(records), func(r *record.Record) bool { return (r.ScanID != "") != scans })
	}
	return []input{{"log", only(false)}, {"scans", only(true)}, {"both", records}}
}

func linesOf(records []*record.Record) (lines []string) {
	for _, r := range records {
		lines = append(lines, r.Line())
	}
	return lines
}

// check takes the object as it was before the owner's next apply.
func (w *world) check(t *testing.T, in input, before *unstructured.Unstructured, seen map[string]int) (faults []string) {
	lines := linesOf(in.records)
	findings := findingsIn(t, jumbled(lines, w.Rand))
	if ordered := describe(t, findingsIn(t, lines)); !slices.Equal(ordered, describe(t, findings)) {
		faults = append(faults, fmt.Sprintf("the order of the lines matters: %q", ordered))
	}
	for _, f := range findings {
		seen[in.name]++
		seen[in.name+" "+string(f.Outlook)]++
		fault := w.falsify(f, before)
		if (f.Outlook == Resolved || f.Outlook == Reclaimed) && !f.isWholeObject() && slices.ContainsFunc(findings, func(later Finding) bool { return standsInFor(later, f) }) {
			continue
		}
		if limit := w.limitOn(f, in); fault != "" && limit != "" {
			seen[in.name+", wrong for "+limit]++
		} else if fault != "" {
			faults = append(faults, fmt.Sprintf("%s, but %s. %s", describe(t, []Finding{f}), fault, f.Evidence))
		}
	}
	return faults
}

// standsInFor reports whether a writer has come back since a finding ended, so that its present hold is another finding's.
func standsInFor(later, earlier Finding) bool {
	if !later.Outlook.Meaning().Open || !related(later.Path, earlier.Path) {
		return false
	}
	sameWriter := isWriter(earlier)(later.Who) || isWriter(later)(earlier.Who)
	cameBack := earlier.end.by != nil && later.latest().Index > earlier.end.by.Index
	return sameWriter && cameBack
}

// falsify returns why a finding is false, or "".
func (w *world) falsify(f Finding, before *unstructured.Unstructured) string {
	if f.isWholeObject() {
		return w.falsifyWhole(f, before)
	}
	was, is, wanted := valueAt(before, f.Path), valueAt(w.Live, f.Path), teststage.Get(tree{"spec": w.Config}, f.Path)
	if strings.HasSuffix(f.Path, "]") && was != nil && is != nil && !slices.ContainsFunc(w.final[f.Path+".value"], isWriter(f)) {
		was = is // What another wrote inside the item is that writer's finding.
	}
	holds := func(manager string) bool { return w.finalHolds.Has(manager, f.Path) }
	// Whoever added an item still shares it after the owner has reset the value inside.
	sharesOwnItem := f.Outlook == Shared && strings.HasSuffix(f.Path, "]") && slices.ContainsFunc(w.turns[f.Path], isWriter(f))
	switch o := f.Outlook; {
	case f.Surviving() && !holds(f.Manager):
		return "the manager does not hold it"
	case f.Surviving() && f.User != "" && !w.stands(f) && !sharesOwnItem:
		return "that user did not store it"
	case o == NotStored && w.stored(f):
		return "it was stored"
	case o == Fight && !w.fought(f):
		return "nobody took turns"
	case (o == Reclaimed || o == Resolved) && w.stands(f):
		return "it is still there"
	case o == Overrides && !isPartOf(wanted, is):
		return fmt.Sprintf("the owner's apply left %v, and it sends %v", is, wanted)
	case o == Shared && (!holds(f.Manager) || !holds(teststage.Owner)):
		return "they do not both hold it"
	case (o == Stays || o == RestartsPods) && before != nil && !reflect.DeepEqual(was, is):
		return fmt.Sprintf("the owner's apply made %v of %v", is, was)
	case (o == Stays || o == RestartsPods || o == Held) && !w.stands(f):
		return "it is not there"
	default:
		return ""
	}
}

func (w *world) falsifyWhole(f Finding, before *unstructured.Unstructured) string {
	landed := slices.Contains(w.wholeWrites, f.User+" "+string(f.Write.Operation))
	isDelete := f.Write.Operation == analysis.Delete
	switch {
	case f.Outlook == NotStored && landed:
		return "it was stored"
	case f.Outlook == Overrides && !landed:
		return "it was not stored"
	case f.Outlook == Resolved && isDelete && before == nil && w.lastDeleter == f.User:
		return "the object is still gone"
	default:
		return ""
	}
}

func valueAt(object *unstructured.Unstructured, path string) any {
	if object == nil {
		return nil
	}
	return teststage.Get(object.Object, path)
}

// isPartOf lets others' additions stay in a map or an item that the owner sends.
func isPartOf(wanted, value any) bool {
	members, isMap := wanted.(tree)
	got, _ := value.(tree)
	for key, member := range members {
		if !reflect.DeepEqual(got[key], member) {
			return false
		}
	}
	return isMap || reflect.DeepEqual(wanted, value)
}

// limitOn names the limit in docs/outlooks.md, if any, under which the input cannot show what happened to a finding's field.
func (w *world) limitOn(f Finding, in input) string {
	for _, refusal := range w.refusals {
		refuted := slices.ContainsFunc(in.records, func(r *record.Record) bool {
			return r.ResourceVersion == refusal.version && r.Time.Sub(refusal.at) >= time.Minute
		})
		if in.name != "scans" && !refuted && (refusal.path == "" || related(refusal.path, f.Path)) {
			return "a refusal that no record shows"
		}
	}
	// The last scan settles what a manager holds, but shows nothing of a removal.
	if in.name != "log" && f.Change != analysis.Removed && (f.Write == nil || !w.unrecordedBefore(f)) {
		return ""
	}
	if f.Change == analysis.Removed && f.Fields == 0 && slices.Contains(w.mapsAddedByOwner, f.Path) && in.name == "log" {
		return "a write that leaves no record"
	}
	for _, silent := range w.unrecorded {
		if silent.path == "" || related(silent.path, f.Path) {
			return "a write that leaves no record"
		}
	}
	return ""
}

// unrecordedBefore reports whether the owner stopped sending a field that had been taken from it, with no change that a scan could date.
func (w *world) unrecordedBefore(f Finding) bool {
	return f.Outlook == Overrides && slices.ContainsFunc(w.unrecorded, func(silent moment) bool { return silent.dropped && related(silent.path, f.Path) })
}

func related(a, b string) bool {
	return a != "" && b != "" && (strings.HasPrefix(a, b) || strings.HasPrefix(b, a))
}

func newWorld(seed uint64) *world {
	w := &world{Rand: rand.New(rand.NewPCG(seed, 0)), withItem: map[string]bool{}, standing: map[string][]Who{}, turns: map[string][]Who{}}
	config := tree{"b": "0"}
	for _, path := range leaves {
		if w.chance(50) {
			teststage.Put(tree{"spec": config}, path, "0")
		}
	}
	w.Stage = teststage.New(config)
	w.holds = teststage.HoldingsOf(w.Live)
	if w.removesKubectl = w.chance(20); w.removesKubectl {
		w.Policy.Spec.Owner.Reverts.AdditionsOf = []string{"kubectl*"}
	}
	w.Policy.Spec.LogValues = w.chance(50)
	w.note("the owner sends %v, and removes kubectl's additions: %t", config, w.removesKubectl)
	return w
}
