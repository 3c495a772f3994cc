// Package runs finds the objects that a command asks about, reads them, and has each component's owner make its run.
// It makes only reads.
package runs

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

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
	// Desired, if set, makes it a gate, in which only the manifests' objects are looked at.
	Desired *Desired
	// Base, if set, are the manifests that the owner has now. Without Desired, they are the next ones too.
	Base *Desired
	// DefaultNamespace is the last guess for manifests that name none.
	DefaultNamespace string
	// Method, if set, overrides all other evidence.
	Method policies.Method
	// ShowsValues lets free text into the result. A Secret's data never gets there.
	ShowsValues bool
	// Progress, if set, is told how many of the objects have been taken up.
	Progress func(done, total int)
}

// Totals are what is known about the runs as a whole.
type Totals struct {
	// Scan is the one that found the objects.
	Scan *scan.Result
	// Examined counts the managed objects.
	Examined int
	// WithoutManifest counts those that have neither a manifest nor an unexpected field, and so no step.
	WithoutManifest Counts
	// Gaps say what could not be read, and Notes what was passed over or assumed.
	Gaps  []string
	Notes []reason.Reason
}

// Counts has a number of objects for each component, by its namespace and name.
type Counts map[types.NamespacedName]int

func (c Counts) add(component owner.Component, objects int) {
	c[types.NamespacedName{Namespace: component.Namespace, Name: component.Name}] += objects
}

// Sum is that of all components.
func (c Counts) Sum() (sum int) {
	for _, objects := range c {
		sum += objects
	}
	return sum
}

// Finder knows which objects a command is about.
type Finder struct {
	options Options
	client  *cluster.Client
	owners  []owner.Interface
	// componentOfRecord returns the component of a record that the input names.
	componentOfRecord func(types.NamespacedName) ownedComponent
	schemas           *apply.Schemas
	// selects applies the KIND[/NAME] arguments.
	selects func(resource metav1.APIResource, name string) bool
	known   *survey
	chosen  candidates
	base    baseManifests
	// hooks are those among the manifests.
	hooks map[ownedComponent][]*unstructured.Unstructured
	// isGivenWhole has the components whose every object is among the manifests, so that any other counts as dropped.
	isGivenWhole map[ownedComponent]bool

	mutex  sync.Mutex
	totals Totals
	done   int
}

// Find scans the cluster and its owners' records. It reads no object whole.
func Find(ctx context.Context, client *cluster.Client, options Options) (*Finder, error) {
	options.Desired = cmp.Or(options.Desired, options.Base)
	f := &Finder{
		options:      options,
		client:       client,
		hooks:        map[ownedComponent][]*unstructured.Unstructured{},
		isGivenWhole: map[ownedComponent]bool{},
		totals:       Totals{WithoutManifest: Counts{}},
		schemas:      apply.NewSchemas(client.OpenAPI),
		selects:      scan.Selects(options.Scan.Targets, client.AllPreferred()),
	}
	f.base = f.indexBase()
	f.owners, f.componentOfRecord = allOwners(ctx, client, options.Desired)
	scope := options.Scan
	switch {
	case len(options.Desired.records()) > 0:
		// The records have all that a scan could add.
		scope.Namespace, scope.Targets, scope.PoliciesOnly = "", nil, true
	case scope.Component == "" && len(scope.Targets) == 0 && options.Desired != nil:
		scope.Targets = f.desiredKinds()
	}
	var err error
	if f.known, err = f.scanned(ctx, scope); err != nil {
		return nil, err
	}
	f.addRecords(ctx, scope)
	if f.known.otherName != "" && len(f.known.objects) == 0 {
		return nil, fmt.Errorf("the release %s is installed by a controller; give --component %s", scope.Component, f.known.otherName)
	}
	f.totals.Scan = f.known.scan
	if options.Desired == nil {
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
	return f, f.chooseDesired(ctx)
}

// isPassedOver spares the request for an object of which there is nothing to say.
func (f *Finder) isPassedOver(key cluster.Key, c *candidate) bool {
	if !f.isTarget(key) {
		return true
	}
	if c.isDirty || c.isUnseen || c.hasLastManifest || c.component.HasRecord() {
		return false
	}
	f.totals.Examined++
	f.totals.WithoutManifest.add(c.component.Component, 1)
	return true
}

// isTarget keeps the arguments to the namespace of -n, though a release there may have namesakes elsewhere.
func (f *Finder) isTarget(key cluster.Key) bool {
	scope := &f.options.Scan
	isElsewhere := len(scope.Targets) > 0 && scope.Namespace != "" && key.Namespace != "" && key.Namespace != scope.Namespace
	return !isElsewhere && f.selects(f.client.Preferred(key.GroupKind), key.Name)
}

const componentsAtOnce = 4

// Each calls visit with each run, from several goroutines. It holds only a few components' objects at a time.
func (f *Finder) Each(ctx context.Context, visit func(*owner.Run)) (Totals, error) {
	byComponent := map[ownedComponent][]*candidate{}
	for _, of := range slices.Concat(slices.Collect(maps.Keys(f.isGivenWhole)), slices.Collect(maps.Keys(f.hooks))) {
		byComponent[of] = nil
	}
	for _, c := range f.chosen {
		byComponent[c.component] = append(byComponent[c.component], c)
	}
	var group errgroup.Group
	group.SetLimit(componentsAtOnce)
	for of, batch := range byComponent {
		group.Go(func() error {
			for _, run := range f.runsOf(ctx, of, batch) {
				visit(f.counted(run))
			}
			f.advance(len(batch))
			return nil
		})
	}
	_ = group.Wait() // No work returns an error.
	slices.SortFunc(f.totals.Notes, func(a, b reason.Reason) int { return cmp.Compare(a.Error(), b.Error()) })
	if f.options.Desired != nil && f.totals.Examined == 0 && len(f.isGivenWhole) == 0 {
		f.totals.Notes = append(f.totals.Notes, reason.Reason{Code: reason.NoneFound})
	}
	f.totals.Scan.Managed = max(f.totals.Scan.Managed, f.totals.Examined) // An owner's record also names objects without its markers.
	return f.totals, ctx.Err()
}

// Reread returns an object's step as it is now, unless it has none any more.
func (f *Finder) Reread(ctx context.Context, key cluster.Key) (owner.Step, bool) {
	for _, run := range f.runsOf(ctx, f.chosen[key].component, []*candidate{f.chosen[key]}) {
		if i := slices.IndexFunc(run.Steps, func(step owner.Step) bool { return step.Key == key && step.Hook == "" }); i >= 0 {
			return run.Steps[i], true
		}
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
	f.totals.WithoutManifest.add(run.Component, len(whole.Steps)-len(run.Steps))
	for _, step := range whole.Steps {
		if create, isMissing := step.Action.(owner.Create); (!isMissing || create.History == owner.AsTold) && run.Policy != "" {
			f.totals.Examined++
		}
	}
	for _, note := range run.Notes {
		f.note(note)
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
