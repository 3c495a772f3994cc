// Package preview turns an owner's run into verdicts: will it fail, or undo someone's work?
// Each request that it makes is a read or a dry run.
package preview

import (
	"context"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/cluster/scan"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/runs"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Previews is the JSON document.
type Previews struct {
	Schema     int         `json:"schema"`
	Components []Component `json:"components"`
	// Objects are those that are not clean.
	Objects []ObjectVerdict `json:"objects"`
	// Gaps say what could not be read.
	Gaps []string `json:"gaps,omitempty"`
	// Notes are worded by whoever shows the result, from Remarks and from the Scan that found the objects.
	Notes   []string        `json:"notes,omitempty"`
	Remarks []reason.Reason `json:"-"`
	Scan    *scan.Result    `json:"-"`
}

// Verdict is the gravest of all. It is no better than unknown if something could not be read, or if nothing was judged.
func (p *Previews) Verdict() Verdict {
	return p.AllFindings().Verdict()
}

// Options says what to preview.
type Options struct {
	runs.Options
	Accept []Acceptance
	// AllowsUnvalidated lets a gate pass the writes that the user may not try.
	AllowsUnvalidated bool
	// Diffs gives each object that changes a diff.
	Diffs bool
	// KeepsApplies is for a caller that will rehearse remedies.
	KeepsApplies bool
}

// Make previews a cluster. A failure with one object makes its verdict unknown, and does not stop the others.
func Make(ctx context.Context, client *cluster.Client, options Options) (*Previews, error) {
	finder, err := runs.Find(ctx, client, options.Options)
	if err != nil {
		return nil, err
	}
	var mutex sync.Mutex
	var judged []RunVerdict
	totals, err := finder.Each(ctx, func(run *owner.Run) {
		verdict := judgeRun(ctx, client, run, options)
		mutex.Lock()
		defer mutex.Unlock()
		judged = append(judged, verdict)
	})
	if err != nil {
		return nil, err
	}
	previews := &Previews{Schema: 1, Gaps: totals.Gaps, Remarks: totals.Notes, Scan: totals.Scan}
	previews.Components, previews.Objects = sumUp(judged)
	previews.accept(options.Accept, options.Desired != nil, client.Kinds)
	for i, c := range previews.Components {
		previews.Components[i].NotJudged = totals.WithoutManifest[types.NamespacedName{Namespace: c.Namespace, Name: c.Component}]
	}
	if count := totals.WithoutManifest.Sum(); count > 0 {
		previews.Remarks = append(previews.Remarks, reason.Reason{Code: reason.NoVerdict, Count: count})
	}
	previews.noteFurtherRuns()
	return previews, nil
}

// noteFurtherRuns names the governing resources whose specs change. Each starts a run of its own, with manifests that nobody has given.
func (p *Previews) noteFurtherRuns() {
	var names []string
	for _, object := range p.Objects {
		changesSpec := slices.ContainsFunc(object.Fields, func(field FieldEffect) bool {
			return strings.HasPrefix(field.Path, ".spec.") && field.Effect != LeavesField
		})
		if changesSpec && policies.Governor(object.Key().GroupKind.String()).IsKnown() {
			names = append(names, object.Key().String())
		}
	}
	if len(names) > 0 {
		p.Remarks = append(p.Remarks, reason.Reason{Code: reason.StartsFurtherRuns, About: names[0], Count: len(names)})
	}
}
