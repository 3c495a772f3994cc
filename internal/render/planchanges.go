package render

import (
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/plan"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
)

// planValueWidth is what a plan's values are cut to.
const planValueWidth = 110

// changes is what the patches of some plans do.
type changes struct {
	// later, written and removed have a line for each field, with its values below it.
	later, written, removed []string
	restarted, losses       []string
	count                   map[plan.Action]int
}

func changesOf(plans *plan.Plans) changes {
	c := changes{count: map[plan.Action]int{}}
	for _, p := range plans.WithPatches() {
		for i := range p.Fields {
			c.add(p, &p.Fields[i])
		}
		if p.RestartsAtPatch {
			c.restarted = append(c.restarted, "  "+p.Key().String())
		}
		for _, loss := range Sentences(p.LossesWhy) {
			c.losses = append(c.losses, "  "+p.Key().String()+": "+loss)
		}
	}
	return c
}

func (c *changes) add(p *plan.Plan, f *plan.PlannedField) {
	c.count[f.Action]++
	lines := []string{"  " + p.Key().String() + "  " + f.Path}
	effect := preview.FieldEffect{Values: f.Values}
	if f.AfterPatch == preview.UnknownEffect && f.Action == plan.HandOver {
		effect.Effect = preview.UnknownEffect
	}
	// A plan of an earlier release has no values.
	if f.Withheld || f.Live != nil || f.Next != nil {
		for _, line := range valueLines(&effect, planValueWidth) {
			lines = append(lines, "    "+line.label+line.text)
		}
	}
	switch f.Action {
	case plan.Restore:
		c.written = append(c.written, lines...)
	case plan.Remove:
		c.removed = append(c.removed, lines...)
	case plan.HandOver:
		if f.Drift != plan.Shared {
			c.later = append(c.later, lines...)
		}
	case plan.Leave:
	}
}

// planChanges has the gravest last.
func planChanges(plans *plan.Plans) (lines []string) {
	c := changesOf(plans)
	section := func(heading string, content []string) {
		if len(content) > 0 {
			lines = slices.Concat(lines, []string{"", heading}, content)
		}
	}
	section("The revert hands these over. If the manifests stay as they are, the owner's next run changes them like this:", c.later)
	section("The revert changes these values at once:", c.written)
	section("The revert removes these at once:", c.removed)
	section("The pods of these restart at once:", c.restarted)
	section("The revert LOSES DATA, as you have accepted:", c.losses)
	if len(plans.WithPatches()) > 0 && len(c.written)+len(c.removed) == 0 {
		lines = append(lines, "", "The revert changes no value, and restarts no pod. It only hands fields over to their owner.")
	}
	return lines
}

// RevertQuestion asks for consent to what the patches do.
func RevertQuestion(plans *plan.Plans) string {
	c := changesOf(plans)
	var parts []string
	add := func(verb string, count int, noun string) {
		if count > 0 {
			parts = append(parts, verb+" "+printable.Count(count, noun))
		}
	}
	add("change", c.count[plan.Restore], "value")
	add("remove", c.count[plan.Remove], "field")
	add("hand over", c.count[plan.HandOver], "field")
	add("restart the pods of", len(c.restarted), "workload")
	if len(c.losses) > 0 {
		parts = append(parts, "lose data")
	}
	return "Patch " + printable.Count(len(plans.WithPatches()), "object") + ", and so " + strings.Join(parts, ", ") + "?"
}
