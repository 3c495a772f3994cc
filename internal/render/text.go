package render

import (
	"cmp"
	"io"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/records/outlook"
	"github.com/fieldwatch/fieldwatch/internal/records/report"
)

// A fleet's text has to fit a screen or two, so each of its lists is bounded.
const (
	maxFleetGroups   = 30
	maxFleetRows     = 10
	maxFleetFindings = 50
)

type textReport struct {
	*report.Report
	page *printable.Page
	// brief is true for a fleet with too many findings to list.
	brief bool
}

// Text writes a report for a terminal.
func Text(out io.Writer, r *report.Report) error {
	severalClusters := len(r.Findings) > 0 && r.Findings[0].ClusterLabel() != r.Findings[len(r.Findings)-1].ClusterLabel()
	t := textReport{Report: r, page: printable.NewPage(out), brief: severalClusters && len(r.Findings) > maxFleetFindings}
	t.page.Text(headline(r))
	for _, gap := range append(activity(&r.Input), gaps(r)...) {
		t.page.Text(gap)
	}
	t.groups()
	if notes := coverage(r); len(notes) > 0 {
		t.heading("Clusters")
		for _, note := range notes {
			t.page.Line("  %s", note)
		}
	}
	if len(r.Findings) > 0 {
		t.outlooks()
		t.writers()
	}
	t.findings()
	t.pauses()
	t.proposals()
	return t.page.Flush()
}

func (t *textReport) heading(title string) {
	t.page.Text()
	t.page.Text(title)
}

// rows writes a table's rows, and for a fleet only the first.
func rows[T any](t *textReport, items []T, limit int, row func(*T) []string) {
	if len(t.Clusters) <= 1 {
		limit = len(items)
	}
	for i := range items[:min(len(items), limit)] {
		t.page.Row(append([]string{""}, row(&items[i])...)...)
	}
	if len(items) > limit {
		t.page.Line("  … and %s more, which filters or -o json show", printable.Number(len(items)-limit))
	}
}

func (t *textReport) groups() {
	if len(t.Clusters) <= 1 || len(t.Groups) == 0 {
		return
	}
	t.heading("Groups, the open and most widespread first")
	t.page.Row("", "OBJECT", "FIELD", "MANAGER", "IN", "OUTLOOK", "MODULE", "SUCH AS")
	rows(t, t.Groups, maxFleetGroups, func(g *report.Group) []string {
		return []string{
			shortName(g.Kind, g.Namespace, g.Name),
			subject(g.Path),
			g.Manager,
			spread(g),
			outlooksOf(g),
			cmp.Or(g.Module, "-"),
			cmp.Or(g.Findings[0].ClusterLabel(), "-"),
		}
	})
}

func (t *textReport) outlooks() {
	t.heading("Outlook")
	for _, share := range t.Outlooks {
		if share.Findings > 0 {
			claim := share.Outlook.Meaning().Claim
			t.page.Row("", printable.Number(share.Findings), string(share.Outlook), strings.ToUpper(claim[:1])+claim[1:]+". "+share.Advice)
		}
	}
}

func (t *textReport) writers() {
	t.heading("Writers")
	t.page.Row("", "MANAGER", "USER", "WRITES", "FINDINGS", "KINDS", "FIRST", "LAST")
	rows(t, t.Writers, maxFleetRows, func(w *report.Writer) []string {
		return []string{
			w.Manager,
			w.User,
			printable.Number(w.Count),
			printable.Number(w.Findings),
			printable.FirstOf(w.Kinds, 3),
			cellTime(w.First),
			cellTime(w.Last),
		}
	})
}

func (t *textReport) findings() {
	if t.brief {
		t.heading("To see single findings, narrow the report with --cluster-name, -n, --component, --user, --manager or --outlook.")
		return
	}
	for i, f := range t.Findings {
		if i == 0 || f.ObjectRef != t.Findings[i-1].ObjectRef {
			t.heading(f.Label() + " (" + place(f.ObjectRef) + ", policy " + f.Policy + ")")
		}
		quieted := ""
		if f.Quieted {
			quieted = "  [would be quiet]"
		}
		t.page.Text("  ", subject(f.Path), "  [", string(f.Outlook), "]", quieted)
		t.page.Text("    ", attribution(f))
		if change := values(f.Old, f.New); change != "" {
			t.page.Text("    ", change)
		}
		for _, evidence := range f.Evidence {
			t.page.Text("    ", evidence)
		}
	}
}

func attribution(f *report.ListedFinding) string {
	switch {
	case f.Reviews == 0 && f.Attribution != nil && len(f.Users) > 0:
		return deed(f) + " by " + f.Manager + ", user " + f.UsersText() + " (from the audit log)"
	case f.Reviews == 0:
		return deed(f) + " by " + f.Manager + ", user " + f.User
	case f.Outlook == outlook.NotStored:
		return "not " + deed(f) + ": tried by " + f.String() + " at " + outlook.TimeText(f.Last)
	case f.Count <= 1:
		return deed(f) + " by " + f.String() + " at " + outlook.TimeText(f.Last)
	default:
		return deed(f) + " by " + f.String() + " at " + outlook.TimeText(f.Last) +
			", the last of " + printable.Count(f.Count, "write") + " since " + outlook.TimeText(f.First)
	}
}

func (t *textReport) pauses() {
	if len(t.Paused) > 0 {
		t.heading("Still paused")
		t.page.Row("", "OBJECT", "IN", "BY", "SINCE")
		rows(t, t.Paused, maxFleetRows, func(p *report.PausedObject) []string {
			return []string{p.Label(), place(p.ObjectRef), p.String(), cellTime(p.Since)}
		})
	}
	if len(t.Pauses) > 0 && !t.brief {
		t.heading("Pauses")
		t.page.Row("", "OBJECT", "IN", "EVENT", "BY", "PAUSED BY", "TIMES", "LAST")
		rows(t, t.Pauses, maxFleetRows, func(p *report.Pause) []string {
			return []string{
				p.Label(),
				place(p.ObjectRef),
				string(p.Event),
				p.String(),
				p.PausedBy,
				printable.Number(p.Count),
				cellTime(p.Last),
			}
		})
	}
}

func (t *textReport) proposals() {
	for _, proposal := range t.Proposals {
		if t.brief {
			t.page.Line("-o policy or -o values prints %s that would quiet the recurring writers of policy %s.",
				printable.Count(len(proposal.Rules), "rule"), proposal.Policy)
			continue
		}
		t.heading("Rules that would quiet the recurring writers of policy " + proposal.Policy +
			" (-o policy prints them as a file, and -o values for the chart)")
		for _, note := range proposal.Notes {
			t.page.Line("  # %s", note)
		}
		encoded, _ := yaml.Marshal(proposal.Rules) // Lists of strings always encode.
		for line := range strings.Lines(string(encoded)) {
			if len(proposal.Rules) > 0 {
				t.page.Line("  %s", strings.TrimSuffix(line, "\n"))
			}
		}
	}
}
