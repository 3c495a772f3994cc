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
	sheet
	// brief is true for a fleet with too many findings to list.
	brief bool
}

// Report writes a report as text.
func (terminal Terminal) Report(out io.Writer, r *report.Report) error {
	severalClusters := len(r.Findings) > 0 && r.Findings[0].ClusterLabel() != r.Findings[len(r.Findings)-1].ClusterLabel()
	t := textReport{
		Report: r,
		sheet:  sheet{page: printable.NewPage(out), width: terminal.Width},
		brief:  severalClusters && len(r.Findings) > maxFleetFindings,
	}
	for _, note := range append(introduction(r), gaps(r)...) {
		t.paragraph("", note)
	}
	t.groups()
	if notes := coverage(r); len(notes) > 0 {
		t.heading("Clusters")
		for _, note := range notes {
			t.paragraph("  ", note)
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

// rows writes a table, and for a fleet only its first rows. It takes the headings with | between them.
func rows[T any](t *textReport, headings string, items []T, limit int, row func(*T) []string) {
	if len(t.Clusters) <= 1 {
		limit = len(items)
	}
	var cells [][]string
	for i := range items[:min(len(items), limit)] {
		cells = append(cells, row(&items[i]))
	}
	t.table(strings.Split(headings, "|"), cells)
	if len(items) > limit {
		t.page.Line("  … and %s more, which filters or -o json show", printable.Number(len(items)-limit))
	}
}

func (t *textReport) groups() {
	if len(t.Clusters) <= 1 || len(t.Groups) == 0 {
		return
	}
	t.heading("Groups, the open and most widespread first")
	rows(t, "OBJECT|FIELD|MANAGER|IN|OUTLOOK|MODULE|SUCH AS", t.Groups, maxFleetGroups, func(g *report.Group) []string {
		return []string{
			shortName(g.Kind, g.Namespace, g.Name),
			subject(g.Path),
			outlook.ManagerText(g.Manager),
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
			meaning := share.Outlook.Meaning()
			t.page.Line("  %s %s (--outlook %s)", printable.Number(share.Findings), meaning.Label, share.Outlook)
			t.paragraph("    ", sentence(meaning.Claim)+" "+meaning.Advice)
		}
	}
}

func (t *textReport) writers() {
	t.heading("Writers")
	rows(t, "MANAGER|USER|WRITES|FINDINGS|KINDS|FIRST|LAST", t.Writers, maxFleetRows, func(w *report.Writer) []string {
		return []string{
			outlook.ManagerText(w.Manager),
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
			t.heading(f.Label() + " (" + t.place(f.ObjectRef) + ", policy " + f.Policy + ")")
		}
		t.page.Text("  ", subject(f.Path))
		t.paragraph("    ", attribution(f))
		if change := values(f.Old, f.New); change != "" {
			t.paragraph("    ", change)
		}
		t.paragraph("    ", "Outlook: "+f.Outlook.ClaimAbout(f.Change)+".")
		t.paragraph("    ", evidenceOf(f))
	}
}

// place names the component, and in a fleet the cluster too.
func (t *textReport) place(o *report.ObjectRef) string {
	component := cmp.Or(o.Component, "no component")
	if len(t.Clusters) <= 1 || o.ClusterLabel() == "" {
		return component
	}
	return o.ClusterLabel() + ": " + component
}

func sentence(clause string) string {
	return strings.ToUpper(clause[:1]) + clause[1:] + "."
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
		rows(t, "OBJECT|IN|BY|SINCE", t.Paused, maxFleetRows, func(p *report.PausedObject) []string {
			return []string{p.Label(), t.place(p.ObjectRef), p.String(), cellTime(p.Since)}
		})
	}
	if len(t.Pauses) > 0 && !t.brief {
		t.heading("Pauses")
		rows(t, "OBJECT|IN|EVENT|BY|PAUSED BY|TIMES|LAST", t.Pauses, maxFleetRows, func(p *report.Pause) []string {
			return []string{
				p.Label(),
				t.place(p.ObjectRef),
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
			t.paragraph("", "-o policy or -o values prints "+printable.Count(len(proposal.Rules), "rule")+
				" that would quiet the recurring writers of policy "+proposal.Policy+".")
			continue
		}
		t.heading("Rules that would quiet the recurring writers of policy " + proposal.Policy +
			" (-o policy prints them as a file, and -o values for the chart)")
		for _, note := range proposal.Notes {
			t.paragraph("  # ", note)
		}
		encoded, _ := yaml.Marshal(proposal.Rules) // Lists of strings always encode.
		for line := range strings.Lines(string(encoded)) {
			if len(proposal.Rules) > 0 {
				t.page.Line("  %s", strings.TrimSuffix(line, "\n"))
			}
		}
	}
}
