package outlook

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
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
	"github.com/fieldwatch/fieldwatch/internal/records/record"
	"github.com/fieldwatch/fieldwatch/internal/records/recordlog"
	"github.com/fieldwatch/fieldwatch/internal/testing/testsize"
	"github.com/fieldwatch/fieldwatch/internal/testing/teststage"
	"github.com/fieldwatch/fieldwatch/policies"
)

var (
	stories   = flag.Int("stories", 2000, "how many random stories to check")
	maxFaults = flag.Int("stories.faults", 8, "how many false stories to show")
	firstSeed = flag.Uint64("stories.seed", 1, "the seed of the first story")
)

// TestOutlooksComeTrue plays random stories, reports on them, then plays the owner's next apply and checks each claim.
func TestOutlooksComeTrue(t *testing.T) {
	seen, faults := map[string]int{}, []string(nil)
	for n := range uint64(testsize.Of(*stories)) {
		synctest.Test(t, func(t *testing.T) {
			w := newWorld(*firstSeed+n, (*firstSeed+n)%2 == 0)
			w.play()
			records, before := slices.Clone(w.Records), w.finalObject
			w.ownerApplies()
			for _, input := range append(inputsOf(records), input{name: "folded", records: folded(records)}) {
				if found := w.check(t, input, before, seen); len(found) > 0 {
					faults = append(faults, fmt.Sprintf("seed %d, %s: %s\n%s", *firstSeed+n, input.name, found[0], strings.Join(w.script, "\n")))
					return
				}
			}
		})
		if len(faults) == *maxFaults {
			break
		}
	}
	for _, name := range slices.Sorted(maps.Keys(seen)) {
		input, _, _ := strings.Cut(name, " ")
		t.Logf("%7d %5.2f%% %s", seen[name], 100*float64(seen[name])/float64(seen[input]), name)
	}
	if len(faults) > 0 {
		t.Fatal(strings.Join(faults, "\n"))
	}
	for _, meaning := range Meanings {
		assert.Positive(t, seen["both "+string(meaning.Outlook)]+seen["scans "+string(meaning.Outlook)],
			"the generator never made: %s", meaning.Outlook)
	}
	for _, name := range []string{"log", "both"} {
		assert.LessOrEqual(t, 8*(seen[name+" held"]+seen[name+" unknown"]),
			seen[name], "with the whole log, at most 1 finding in 8 is held or unknown")
		assert.LessOrEqual(t, 16*seen[name+" excused"], seen[name], "the named limits excuse at most 1 finding in 16")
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

// folded returns the records as a webhook with the default window would log them.
func folded(records []*record.Record) []*record.Record {
	var single, repeats []*record.Record
	folder := recordlog.NewFolder(time.Minute, func(r *record.Record) { repeats = append(repeats, r) })
	for i, r := range records {
		time.Sleep(r.Time.Sub(records[max(i-1, 0)].Time))
		synctest.Wait()
		if r.ScanID != "" || !folder.Absorb(r) {
			single = append(single, r)
		}
	}
	folder.Flush()
	return append(single, repeats...)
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
	// A refusal that no record shows excuses only the findings that would be different without it.
	withoutRefusals := findingsIn(t, linesOf(w.withoutUnrefuted(in.records)))
	for _, f := range findings {
		seen[in.name]++
		seen[in.name+" "+string(f.Outlook)]++
		fault, line := w.falsify(f, before), describe(t, []Prediction{f})[0]
		isClosed := (f.Outlook == Resolved || f.Outlook == Reclaimed) && !f.isWholeObject()
		if fault == "" || isClosed && slices.ContainsFunc(findings, func(later Prediction) bool { return standsInFor(later, f) }) {
			continue
		}
		limit := w.limitOn(f, in)
		isSame := func(other Prediction) bool {
			return describe(t, []Prediction{other})[0] == line && other.Evidence[0] == f.Evidence[0]
		}
		if !slices.ContainsFunc(withoutRefusals, isSame) {
			limit = "a refusal that no record shows"
		}
		if limit == "" {
			faults = append(faults, fmt.Sprintf("%s, but %s. %s", line, fault, f.Evidence))
			continue
		}
		seen[in.name+" excused"]++
		seen[in.name+" excused by "+limit]++
	}
	return append(faults, w.omissions(slices.Concat(findings, withoutRefusals), in)...)
}

// withoutUnrefuted goes on until none is left, since one refused attempt can be all that refutes another.
func (w *world) withoutUnrefuted(records []*record.Record) []*record.Record {
	rest := slices.DeleteFunc(slices.Clone(records), func(r *record.Record) bool { return w.isUnrefuted(r, records) })
	if len(rest) < len(records) {
		return w.withoutUnrefuted(rest)
	}
	return rest
}

// isUnrefuted picks the refused attempts after which no record shows the object at the same version, a minute later.
func (w *world) isUnrefuted(attempt *record.Record, records []*record.Record) bool {
	isRefused := slices.ContainsFunc(w.refused, func(r *record.Record) bool {
		return r.RequestUID == attempt.RequestUID || r.User == attempt.User && slices.Contains(attempt.ResourceVersions, r.ResourceVersion)
	})
	return isRefused && !slices.ContainsFunc(records, func(r *record.Record) bool {
		return r.ResourceVersion == attempt.ResourceVersion && r.Time.Sub(attempt.Time) >= time.Minute
	})
}

// omissions finds the foreign values that are in place, and that no open finding of their writer's is about.
func (w *world) omissions(findings []Prediction, in input) (faults []string) {
	for _, path := range append([]string{replicas}, leaves...) {
		for _, who := range w.final[path] {
			isHeld := w.finalHolds.Has(who.Manager, path) && valueAt(w.finalObject, path) != "default"
			isMissed := in.name != "scans" && valueAt(w.finalObject, path) == nil && teststage.Get(tree{"spec": w.Config}, path) != nil
			isReported := slices.ContainsFunc(findings, func(f Prediction) bool {
				return isWriter(f)(who) && related(f.Path, path) && f.Outlook.Meaning().Open
			})
			if who.User != teststage.Owner && (isHeld || isMissed) && !isReported {
				faults = append(faults, fmt.Sprintf("no open finding for %s on %s ", who, path))
			}
		}
	}
	return faults
}

// standsInFor reports whether a writer has come back since a finding ended, so that its present hold is another finding's.
func standsInFor(later, earlier Prediction) bool {
	if !later.Outlook.Meaning().Open || !related(later.Path, earlier.Path) {
		return false
	}
	sameWriter := isWriter(earlier)(later.Who) || isWriter(later)(earlier.Who)
	cameBack := earlier.end.by != nil && later.latest().Index > earlier.end.by.Index
	return sameWriter && cameBack
}

// falsify returns why a finding is false, or "".
func (w *world) falsify(f Prediction, before *unstructured.Unstructured) string {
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
	// docs/outlooks.md names this limit: a scan cannot see that a map is gone whose entry still lists it.
	isHoldOnNothing := slices.Contains(wholeMaps, f.Path) && was == nil && f.Change == HeldOnly
	switch o := f.Outlook; {
	case f.Surviving() && !holds(f.Sighting.Entry.Name):
		return "the manager does not hold it"
	case f.Surviving() && f.User != "" && !w.stands(f) && !sharesOwnItem:
		return "that user did not store it"
	case o == NotStored && w.stored(f):
		return "it was stored"
	case o == Fight && !w.fought(f):
		return "nobody took turns"
	case (o == Reclaimed || o == Resolved) && w.stands(f) && valueAt(before, f.Path) != "default":
		return "it is still there"
	case o == Overrides && !isPartOf(wanted, is) && is != "default":
		return fmt.Sprintf("the owner's apply left %v, and it sends %v", is, wanted)
	case o == Overrides && before != nil && reflect.DeepEqual(valueAt(before, f.Path), is) && !isHoldOnNothing && f.handedOver == nil:
		return fmt.Sprintf("the owner's apply left %v as it was", is)
	case o == Shared && (!holds(f.Manager) || !holds(teststage.Owner)):
		return "they do not both hold it"
	case (o == Stays || o == RestartsPods) && before != nil && !reflect.DeepEqual(was, is):
		return fmt.Sprintf("the owner's apply made %v of %v", is, was)
	case (o == Stays || o == RestartsPods || o == Held) && !w.stands(f) && f.Change != analysis.Reassigned:
		return "it is not there"
	default:
		return ""
	}
}

func (w *world) falsifyWhole(f Prediction, before *unstructured.Unstructured) string {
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

// limitOn names the event, if any, that left no record and that came too late for the input to show it.
func (w *world) limitOn(f Prediction, in input) string {
	for _, silent := range w.unrecorded {
		if (silent.path == "" || related(silent.path, f.Path)) && excuses(silent, f, in.name) {
			return silent.what
		}
	}
	return ""
}

// excuses says which claim each event can make false. The last scan settles what a manager holds, and nothing else.
func excuses(silent moment, f Prediction, input string) bool {
	isLater, lacksScans := !silent.at.Before(f.Last), input == "log"
	switch silent.what {
	case ownerDeletes:
		return isLater && lacksScans
	case ownerDrops:
		sends := cmp.Or(f.owner.sends, f.owner.shares)
		return sends != nil && !silent.at.Before(sends.Time()) &&
			(f.Outlook == Overrides || f.Outlook == Resolved && f.Change == analysis.Removed || lacksScans)
	case applierLetsGo:
		return isLater && lacksScans
	case backToDefault:
		// No record says which value is the default.
		return f.Outlook == Overrides && f.method() == policies.Replace
	case ownerAddsMap:
		return isLater && f.Change == analysis.Removed && f.Fields == 0
	case ownerPutsBack:
		// A scan shows it by the time of the owner's entry, which has whole seconds.
		if !isLater || f.Change != analysis.Removed {
			return false
		}
		return f.method() == policies.TwoWay || f.Outlook == Overrides && (lacksScans || silent.at.Sub(f.Write.OwnerApplied()) < time.Second)
	default:
		isInOneSecond := f.handedOver != nil && f.handedOver.Time().Sub(f.handedOver.OwnerApplied()) < time.Second
		return f.Outlook == Resolved && (isInOneSecond || input == "scans" && silent.at.After(f.latest().Time()))
	}
}

func related(a, b string) bool {
	return a != "" && b != "" && (strings.HasPrefix(a, b) || strings.HasPrefix(b, a))
}

func newWorld(seed uint64, isVaried bool) *world {
	w := &world{
		Rand: rand.New(rand.NewPCG(seed, 0)), isVaried: isVaried,
		withItem: map[string]bool{}, standing: map[string][]Who{}, turns: map[string][]Who{}, isStored: map[*record.Record]bool{},
	}
	config := tree{"b": "0"}
	for _, path := range leaves {
		if w.chance(50) {
			teststage.Put(tree{"spec": config}, path, "0")
		}
	}
	var method policies.Method
	if isVaried {
		method = []policies.Method{"", "", "", policies.ThreeWay, policies.TwoWay, policies.Replace}[w.IntN(6)]
		if w.chance(50) {
			config["replicas"] = int64(1)
		}
	}
	w.Stage = teststage.NewWithMethod(config, method)
	w.Nameless = isVaried && w.chance(30)
	w.holds = teststage.HoldingsOf(w.Live)
	w.removesKubectl = w.chance(20) && method == ""
	if w.removesKubectl {
		w.Policy.Spec.Owner.Reverts.AdditionsOf = []string{"kubectl*"}
	}
	w.Policy.Spec.LogValues = w.chance(50)
	w.note("the owner sends %v by %q, and removes kubectl's additions: %t; nameless: %t", config, method, w.removesKubectl, w.Nameless)
	return w
}
