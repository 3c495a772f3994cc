package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/record"
	"github.com/fieldwatch/fieldwatch/internal/testlog"
	"github.com/fieldwatch/fieldwatch/policies"
)

// onThree makes a record about three objects.
func onThree(r *record.Record) (records []*record.Record) {
	for i := range 3 {
		copied := *r
		copied.Name, copied.UID = fmt.Sprint(r.Name, i), fmt.Sprint(r.UID, i)
		records = append(records, &copied)
	}
	return records
}

func proposed(t *testing.T, records ...*record.Record) (Proposal, *policies.FieldPolicy) {
	report := build(t, Options{}, records...)
	require.Len(t, report.Proposals, 1)
	file, err := policies.Read(strings.NewReader(report.Proposals[0].YAML))
	require.NoError(t, err)
	return report.Proposals[0], file.Policies[0]
}

func TestABotGetsOneGeneralRule(t *testing.T) {
	var records []*record.Record
	for i, path := range []string{
		".metadata.annotations.bot.example.com/a", ".metadata.annotations.bot.example.com/b", ".metadata.annotations.bot.example.com/c", ".metadata.labels.team",
		`.spec.containers[name="a"].env[name="PROXY"]`, `.spec.containers[name="b"].env[name="PROXY"]`, ".status.x", ".status.y.z",
	} {
		records = append(records, testlog.With(testlog.Wrote(i, "bot/sync", analysis.Added, path), func(r *record.Record) { r.Kind = []string{"Deployment", "StatefulSet"}[i%2] }))
	}
	proposal, policy := proposed(t, records...)
	assert.Equal(t, []policies.Rule{{
		Users: []string{"bot"}, Managers: []string{"sync"}, SharedNames: true, Kinds: []string{"Deployment.apps", "StatefulSet.apps"},
		Fields: []string{".metadata.annotations.bot.example.com/*", ".metadata.labels.team", `.spec.containers[*].env[name="PROXY"]`, ".status"},
	}}, proposal.Rules)
	assert.Empty(t, proposal.Notes)
	assert.True(t, policy.Spec.Owner.HasManager("catalog-sync"), "it extends the preset")
	assert.False(t, policy.Spec.PermitFor(policies.Writer{User: "colleague", Manager: "sync"}, "Deployment.apps").BorrowedName)

	rejudged := build(t, Options{Rejudge: []*policies.FieldPolicy{policy}}, append(records, testlog.Wrote(20, "bot/sync", analysis.Added, ".metadata.labels.team.example.com/x"))...)
	assert.Equal(t, &Rejudged{Policies: []string{"kyma"}, Quieted: 8}, rejudged.Rejudged)
}

func TestRulesComeFromScansAndWarnOfAFight(t *testing.T) {
	proposal, _ := proposed(t, onThree(testlog.Scanned(0, "injector", ".x"))...)
	assert.Equal(t, []policies.Rule{{Managers: []string{"injector"}, Kinds: []string{"Deployment.apps"}, Fields: []string{".x"}}}, proposal.Rules)

	proposal, _ = proposed(t, append(onThree(testlog.Wrote(0, "scaler/", analysis.Modified, ".spec.replicas")), onThree(testlog.TookBack(1, "scaler", ".spec.replicas"))...)...)
	assert.Contains(t, strings.Join(proposal.Notes, " "), "would only hide a fight")
}

func TestWhatGetsNoRule(t *testing.T) {
	for name, r := range map[string]*record.Record{
		"a borrowed name":   testlog.With(testlog.Wrote(0, "thief/lifecycle-manager", analysis.Added, ".x"), func(r *record.Record) { r.Reason = analysis.WrongUser }),
		"a star in a name":  testlog.Wrote(0, "star/*", analysis.Added, ".x"),
		"a star in a field": testlog.Wrote(0, "star/edit", analysis.Added, ".data.*"),
	} {
		for _, proposal := range build(t, Options{}, onThree(r)...).Proposals {
			assert.Empty(t, proposal.Rules, name)
		}
	}
}

func TestNamesStayTextInYAML(t *testing.T) {
	for _, name := range []string{"no", "1e3", "a: b", "- x", "&a #b", `{"users": x}`, "!!binary é'", " padded "} {
		_, policy := proposed(t, onThree(testlog.Wrote(0, name+"/"+name, analysis.Added, "."+name))...)
		rule := policy.Spec.Allow[len(policy.Spec.Allow)-1]
		assert.Equal(t, []string{name, name, "." + name}, []string{rule.Managers[0], rule.Users[0], rule.Fields[0]})
	}
}

func TestAPolicyThatIsNotKnownGetsPlaceholders(t *testing.T) {
	proposal, _ := proposed(t, onThree(testlog.With(testlog.Wrote(0, "a/b", analysis.Added, ".x"), func(r *record.Record) { r.Policy = "team" }))...)
	assert.Contains(t, proposal.Notes[0], "--policy")
}
