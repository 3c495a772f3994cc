package report

import (
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fieldwatch/fieldwatch/internal/printable"
)

// WriteText writes the report for a terminal.
func (r *Report) WriteText(out io.Writer) error {
	page := printable.NewPage(out)
	page.Line("%s", r.Headline())
	for _, gap := range r.Input.Gaps() {
		page.Line("%s", gap)
	}
	if len(r.Findings) > 0 {
		r.writeSummary(page)
		r.writeFindings(page)
	}
	r.writePauses(page)
	r.writeProposals(page)
	return page.Flush()
}

func heading(page *printable.Page, title string) {
	page.Line("")
	page.Line("%s", title)
}

func (r *Report) writeSummary(page *printable.Page) {
	heading(page, "Outlook")
	for _, share := range r.Outlooks {
		if share.Findings > 0 {
			page.Row("", strconv.Itoa(share.Findings), string(share.Outlook), share.Outlook.Meaning())
		}
	}
	heading(page, "Writers")
	page.Row("", "MANAGER", "USER", "WRITES", "FINDINGS", "COMPONENTS", "KINDS", "FIRST", "LAST")
	for _, w := range r.Writers {
		page.Row("", w.Manager, w.User, strconv.Itoa(w.Count), strconv.Itoa(w.Findings), few(w.Components), few(w.Kinds), cellTime(w.First), cellTime(w.Last))
	}
}

func (r *Report) writeFindings(page *printable.Page) {
	for i, f := range r.Findings {
		if i == 0 || f.Object != r.Findings[i-1].Object {
			heading(page, f.Label()+" ("+f.Place()+", policy "+f.Policy+")")
		}
		page.Line("  %s  [%s]", f.Subject(), f.Outlook)
		switch f.Count {
		case 0:
			page.Line("    %s by %s, user %s", f.Deed(), f.Manager, f.User)
		case 1:
			page.Line("    %s by %s at %s", f.Deed(), f.Who, timeText(f.Last))
		default:
			page.Line("    %s by %s at %s, the last of %d writes since %s", f.Deed(), f.Who, timeText(f.Last), f.Count, timeText(f.First))
		}
		for _, evidence := range f.Evidence {
			page.Line("    %s", evidence)
		}
	}
}

func (r *Report) writePauses(page *printable.Page) {
	if len(r.Pauses) > 0 {
		heading(page, "Pauses")
		page.Row("", "OBJECT", "IN", "EVENT", "BY", "PAUSED BY", "TIMES", "LAST")
	}
	for _, p := range r.Pauses {
		page.Row("", p.Label(), p.Place(), string(p.Event), p.String(), p.PausedBy, strconv.Itoa(p.Count), cellTime(p.Last))
	}
	if len(r.Paused) > 0 {
		heading(page, "Still paused")
	}
	for _, object := range r.Paused {
		page.Line("  %s (%s)", object.Label(), object.Place())
	}
}

func (r *Report) writeProposals(page *printable.Page) {
	for _, proposal := range r.Proposals {
		heading(page, "Rules that would quiet the recurring writers of policy "+proposal.Policy+" (-o policy prints it whole)")
		for _, note := range proposal.Notes {
			page.Line("  # %s", note)
		}
		for line := range strings.Lines(proposal.RulesYAML()) {
			page.Line("  %s", strings.TrimSuffix(line, "\n"))
		}
	}
}

// WriteJSON writes the report as one JSON document.
func (r *Report) WriteJSON(out io.Writer) error {
	encoded, err := json.Marshal(r, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	_, err = io.WriteString(out, printable.Lines(string(encoded))+"\n")
	return err
}

// WritePolicies writes each policy that has proposed rules, with those rules added.
func (r *Report) WritePolicies(out io.Writer) error {
	var documents []string
	for _, proposal := range r.Proposals {
		comments := ""
		for _, note := range proposal.Notes {
			comments += "# " + printable.Text(note) + "\n"
		}
		if proposal.YAML != "" {
			documents = append(documents, comments+printable.Lines(proposal.YAML))
		}
	}
	if len(documents) == 0 {
		return errors.New("no rule to propose: no writer recurs whose writes a rule could name")
	}
	_, err := io.WriteString(out, strings.Join(documents, "---\n"))
	return err
}
