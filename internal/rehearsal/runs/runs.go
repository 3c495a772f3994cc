// Package runs finds the objects that a command asks about, reads them, and has each component's owner make its run.
// It makes only reads.
package runs

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/cluster/scan"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Options says which objects to look at.
type Options struct {
	// Scan picks the objects and their policies. Its Output is not used.
	Scan scan.Options
	// Desired are the owner's next manifests. If there are any, only their objects are looked at.
	Desired []Manifest
	// DefaultNamespace is the last guess for manifests that name none.
	DefaultNamespace string
	// Method, if set, overrides all other evidence.
	Method policies.Method
	// Progress, if set, is told how many of the objects have been taken up.
	Progress func(done, total int)
}

// Totals are what is known about the runs as a whole.
type Totals struct {
	// Scan is the one that found the objects.
	Scan *scan.Result
	// Examined counts the managed objects.
	// WithoutManifest counts those that have neither a manifest nor an unexpected field, and so no step.
	Examined, WithoutManifest int
	// Gaps say what could not be read, and Notes what was passed over or assumed.
	Gaps  []string
	Notes []reason.Reason
}

// Finder knows which objects a command is about.
type Finder struct {
	options Options
	client  *cluster.Client
	owners  []owner.Interface
	schemas *apply.Schemas
	// selects applies the KIND[/NAME] arguments.
	selects func(resource metav1.APIResource, name string) bool
	known   *knowledge
	chosen  candidates

	mutex  sync.Mutex
	totals Totals
	done   int
}

// Find scans the cluster and its owners' records. It reads no object whole.
func Find(ctx context.Context, client *cluster.Client, options Options) (*Finder, error) {
	f := &Finder{
		options: options,
		client:  client,
		owners:  allOwners(ctx, client),
		schemas: apply.NewSchemas(client.OpenAPI),
		selects: scan.Selects(options.Scan.Targets, client.AllPreferred()),
	}
	scope := options.Scan
	if scope.Component == "" && len(scope.Targets) == 0 {
		scope.Targets = f.desiredKinds()
	}
	var err error
	if f.known, err = f.look(ctx, scope); err != nil {
		return nil, err
	}
	f.totals.Scan = f.known.scan
	if len(options.Desired) == 0 {
		f.totals.Gaps = append(f.known.scan.Gaps(), f.known.gaps...)
		f.chosen = maps.Clone(f.known.objects)
		maps.DeleteFunc(f.chosen, f.isPassedOver)
		return f, nil
	}
	// Each manifest's object is asked for by name, and reports its own failure.
	f.totals.Gaps = f.known.scan.Failures()
	if scope.Component != "" {
		f.totals.Gaps = append(f.totals.Gaps, f.known.gaps...)
	}
	f.chosen, err = f.chooseDesired(ctx)
	return f, err
}

// isPassedOver spares the request for an object of which there is nothing to say.
func (f *Finder) isPassedOver(key cluster.Key, c *candidate) bool {
	if !f.isTarget(key) {
		return true
	}
	if c.isDirty || c.hasLastManifest || c.home.HasRecord() {
		return false
	}
	f.totals.Examined++
	f.totals.WithoutManifest++
	return true
}

func (f *Finder) isTarget(key cluster.Key) bool {
	return f.selects(f.client.Preferred(key.GroupKind), key.Name)
}

// Each calls visit with each run, from several goroutines. It holds only a few components' objects at a time.
func (f *Finder) Each(ctx context.Context, visit func(*owner.Run)) (Totals, error) {
	byHome := map[home][]*candidate{}
	for _, c := range f.chosen {
		byHome[c.home] = append(byHome[c.home], c)
	}
	cluster.Concurrently(slices.Collect(maps.Values(byHome)), func(batch []*candidate) bool {
		for _, run := range f.runsOf(ctx, batch) {
			visit(f.counted(run))
		}
		f.advance(len(batch))
		return true
	})
	slices.SortFunc(f.totals.Notes, func(a, b reason.Reason) int { return cmp.Compare(a.Error(), b.Error()) })
	if len(f.options.Desired) > 0 && f.totals.Examined == 0 {
		f.totals.Notes = append(f.totals.Notes, reason.Reason{Code: reason.NoneFound})
	}
	return f.totals, ctx.Err()
}

// Reread returns an object's step as it is now, unless it has none any more.
func (f *Finder) Reread(ctx context.Context, key cluster.Key) (owner.Step, bool) {
	for _, run := range f.runsOf(ctx, []*candidate{f.chosen[key]}) {
		return run.Steps[0], true
	}
	return owner.Step{}, false
}

// counted adds a run to the totals, and returns it without the steps of which there is nothing to say.
func (f *Finder) counted(whole *owner.Run) *owner.Run {
	run := *whole
	run.Steps = slices.DeleteFunc(slices.Clone(run.Steps), func(step owner.Step) bool {
		applied, isApply := step.Action.(*owner.Apply)
		return isApply && applied.IsUnremarkable()
	})

	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.totals.WithoutManifest += len(whole.Steps) - len(run.Steps)
	for _, step := range whole.Steps {
		if _, isMissing := step.Action.(owner.Create); !isMissing && run.Policy != "" {
			f.totals.Examined++
		}
	}
	for _, assumed := range run.Assumed {
		f.note(assumed)
	}
	return &run
}

// note sums up the notes that differ only in their counts.
func (f *Finder) note(note reason.Reason) {
	i := slices.IndexFunc(f.totals.Notes, func(other reason.Reason) bool { return other.Code == note.Code && other.About == note.About })
	if i < 0 {
		f.totals.Notes = append(f.totals.Notes, note)
	} else {
		f.totals.Notes[i].Count += note.Count
	}
}

func (f *Finder) advance(objects int) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.done += objects
	if f.options.Progress != nil {
		f.options.Progress(f.done, len(f.chosen))
	}
}
