package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/preview"
	"github.com/fieldwatch/fieldwatch/internal/printable"
)

// Options says what to plan for.
type Options struct {
	preview.Options
	Choice
}

// Choice says which fields a person wants reverted.
type Choice struct {
	// Managers narrow the plan to some writers. They may have wildcards.
	Managers []string
	// Keep are paths to leave as they are, with all below them. They may have wildcards.
	Keep []string
}

// gathering is Plans under way. It is safe to share.
type gathering struct {
	Choice
	mutex sync.Mutex
	plans []Plan
	// kept has the paths of Keep that named a field.
	kept []string
	// unrehearsed counts the objects without a manifest, and outOfReach those beyond the namespace that the user may not read.
	unrehearsed, outOfReach int
}

// Make plans for a cluster. A failure with one object is in its plan, and does not stop the others.
func Make(ctx context.Context, client *cluster.Client, options Options) (*Plans, error) {
	g := &gathering{Choice: options.Choice, plans: []Plan{}}
	survey, err := preview.EachSubject(ctx, client, options.Options, func(subject *preview.Subject) { g.add(ctx, subject) })
	if err != nil {
		return nil, err
	}
	for _, path := range options.Keep {
		// A misspelt path would revert the very field that was to be kept.
		if !slices.Contains(g.kept, path) {
			return nil, fmt.Errorf("--keep %s names no field of the plan; give a path as the plan shows it", path)
		}
	}
	slices.SortFunc(g.plans, func(a, b Plan) int {
		return cmp.Or(
			cmp.Compare(a.Namespace, b.Namespace),
			cmp.Compare(a.Kind, b.Kind),
			cmp.Compare(a.Name, b.Name),
			cmp.Compare(a.APIVersion, b.APIVersion),
		)
	})
	return &Plans{
		Schema:    1,
		ClusterID: survey.Scan.ClusterID,
		Examined:  survey.Examined,
		Plans:     g.plans,
		Gaps:      survey.Gaps,
		Notes:     slices.Concat(survey.Notes, g.notes(survey)),
		Scan:      survey.Scan,
	}, nil
}

func (g *gathering) add(ctx context.Context, subject *preview.Subject) {
	isOutOfReach := subject.IsOutside && subject.Given == nil && apierrors.IsForbidden(subject.Problem)
	var plan Plan
	var kept []string
	if !isOutOfReach && !subject.IsDropped {
		plan, kept = g.planAgainIfChanged(ctx, subject)
	}

	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.kept = append(g.kept, kept...)
	if isOutOfReach {
		g.outOfReach++
	}
	if subject.Owner != nil && subject.Owner.Next == nil && !subject.IsLeftAlone() {
		g.unrehearsed++
	}
	if len(plan.Fields) > 0 || plan.Error != "" || plan.AfterPatch == preview.Fails {
		g.plans = append(g.plans, plan)
	}
}

// attempts is how often a plan is made for an object that keeps changing under it.
const attempts = 5

// planAgainIfChanged also returns the paths of Keep that named a field.
func (c Choice) planAgainIfChanged(ctx context.Context, subject *preview.Subject) (Plan, []string) {
	for attempt := 1; ; attempt++ {
		p := newPlanner(subject, c)
		err := p.run(ctx)
		if err == nil {
			return p.plan, p.kept
		}
		if attempt < attempts && subject.Live != nil {
			now := subject.Reread(ctx)
			if now != nil && (now.Live == nil || now.Live.GetResourceVersion() != subject.Live.GetResourceVersion()) {
				subject = now
				continue
			}
		}
		return p.failed(err), p.kept
	}
}

func (g *gathering) notes(survey *preview.Survey) (notes []string) {
	if len(g.Managers) > 0 && len(g.plans) == 0 && survey.Examined > 0 {
		notes = append(notes, "No unexpected field is held by "+strings.Join(g.Managers, " or ")+
			". `fieldwatch scan` shows the managers' names.")
	}
	if count := g.unrehearsed + survey.WithoutManifest; count > 0 {
		notes = append(notes, "No manifest was found for "+printable.Count(count, "object")+". "+
			"Without one, removed fields and deleted objects do not show; give the owner's manifests with --desired.")
	}
	if g.outOfReach > 0 {
		notes = append(notes, "Passed over "+printable.Count(g.outOfReach, "object")+
			" of these releases outside the namespace, which you may not read.")
	}
	return notes
}
