package render

import (
	"errors"
	"io"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/records/report"
	"github.com/fieldwatch/fieldwatch/policies"
)

func withRules(r *report.Report) ([]report.Proposal, error) {
	proposals := slices.DeleteFunc(slices.Clone(r.Proposals), func(p report.Proposal) bool { return p.YAML == "" })
	if len(proposals) == 0 {
		return nil, errors.New("no rule to propose: no program has three or more unexpected writes that a rule could allow, " +
			"and no person repeats an edit")
	}
	return proposals, nil
}

// Policies writes each policy that has proposed rules, as a file.
func Policies(out io.Writer, r *report.Report) error {
	proposals, err := withRules(r)
	if err != nil {
		return err
	}
	var documents []string
	for _, proposal := range proposals {
		documents = append(documents, policyFile(proposal))
	}
	_, err = io.WriteString(out, strings.Join(documents, "---\n"))
	return err
}

func policyFile(proposal report.Proposal) string {
	return comments(proposal.Notes...) + printable.Lines(proposal.YAML)
}

type chartValues struct {
	Policy struct {
		Custom map[string]*policies.FieldPolicySpec `json:"custom"`
	} `json:"policy"`
}

// Values writes the same policies as values for the chart.
func Values(out io.Writer, r *report.Report) error {
	proposals, err := withRules(r)
	if err != nil {
		return err
	}
	var values chartValues
	values.Policy.Custom = map[string]*policies.FieldPolicySpec{}
	notes := []string{"Give this file to helm upgrade with --reuse-values -f. Each list in it replaces the one that your release has."}
	for _, proposal := range proposals {
		values.Policy.Custom[proposal.Policy] = proposal.Spec
		notes = append(notes, proposal.Notes...)
	}
	encoded, err := yaml.Marshal(values)
	if err != nil {
		return err
	}
	_, err = io.WriteString(out, comments(notes...)+printable.Lines(string(encoded)))
	return err
}

func comments(notes ...string) string {
	var text strings.Builder
	for _, note := range notes {
		text.WriteString("# " + printable.Text(note) + "\n")
	}
	return text.String()
}
