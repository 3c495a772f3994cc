package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
	"github.com/fieldwatch/fieldwatch/internal/testing/testlog"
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

// wrote takes each write as "KIND NAME PATH".
func wrote(who string, writes ...string) (records []*record.Record) {
	for minute, write := range writes {
		words := strings.Fields(write)
		r := testlog.Wrote(minute, who, analysis.Added, words[2])
		r.APIVersion, r.Kind, r.Name, r.UID = "v1", words[0], words[1], words[0]+words[1]
		records = append(records, r)
	}
	return records
}

func TestARuleWidensOnlyAlongWhatVaried(t *testing.T) {
	image := func(container string) string { return `.spec.containers[name="` + container + `"].image` }
	for name, test := range map[string]struct{ writes, want []string }{
		"one container": {
			writes: []string{"Pod a " + image("mesh"), "Pod b " + image("mesh"), "Pod c " + image("mesh")},
			want:   []string{"[Pod] [] [" + image("mesh") + "]"},
		},
		"many containers": {
			writes: []string{"Pod a " + image("x"), "Pod a " + image("y"), "Pod a " + image("z")},
			want:   []string{"[Pod] [a] [.spec.containers[*].image]"},
		},
		"two kinds": {
			writes: []string{"ConfigMap a .data.token", "ConfigMap b .data.token", "Secret a .metadata.labels.x"},
			want:   []string{"[ConfigMap] [a b] [.data.token]", "[Secret] [a] [.metadata.labels.x]"},
		},
		"two objects": {
			writes: []string{"ConfigMap a .data.token", "ConfigMap b .data.x", "ConfigMap b .data.y"},
			want:   []string{"[ConfigMap] [a] [.data.token]", "[ConfigMap] [b] [.data.x .data.y]"},
		},
		"the same on two kinds": {
			writes: []string{"Pod a .status.x", "Pod b .status.x", "Service a .status.x", "Service b .status.x"},
			want:   []string{"[Pod Service] [a b] [.status.x]"},
		},
		"a status, and a domain": {
			writes: []string{
				"Pod a .status.x",
				"Pod a .status.y.z",
				"Pod a .status.w",
				"Pod a .m.bot.io/a",
				"Pod a .m.bot.io/b",
				"Pod a .m.bot.io/c",
			},
			want: []string{"[Pod] [a] [.m.bot.io/* .status]"},
		},
		"a Secret's keys": {
			writes: []string{"Secret a .data.token1", "Secret a .data.token2", "Secret a .data.token3"},
			want:   []string{"[Secret] [a] [.data.token1 .data.token2 .data.token3]"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			records := wrote("bot/sync", test.writes...)
			proposal, policy := proposed(t, records...)
			var got []string
			for _, rule := range proposal.Rules {
				got = append(got, fmt.Sprint(rule.Kinds, rule.Names, rule.Fields))
				assert.Equal(t, []string{"ns"}, rule.Namespaces)
			}
			assert.Equal(t, test.want, got)
			assert.True(t, policy.Spec.Owner.HasManager("catalog-sync"), "it extends the preset")
			assert.False(t, policy.Spec.PermitOn(policies.Writer{User: "colleague", Manager: "sync"}, "Pod", "ns", "a").BorrowedName)
			rejudged := build(t, Options{Rejudge: []*policies.FieldPolicy{policy}}, records...)
			assert.Equal(t, len(rejudged.Findings), rejudged.Rejudged.Quieted)
		})
	}
}

func TestAPersonGetsARuleOnlyForAHabit(t *testing.T) {
	oneOffs := []string{"Pod a .image", "Pod a .image", "Pod a .image", "Pod b .x", "Pod c .y"}
	for _, who := range []string{"dev@example.com/kubectl-edit", "alice/k9s", "dev@example.com/a-script"} {
		assert.Empty(t, build(t, Options{}, wrote(who, oneOffs...)...).Proposals, who)
		proposal, _ := proposed(t, wrote(who, append(oneOffs, "Pod a .replicas", "Pod b .replicas", "Pod c .replicas")...)...)
		require.Len(t, proposal.Rules, 1)
		assert.Equal(t, []string{".replicas"}, proposal.Rules[0].Fields)
	}
	assert.Empty(t, build(t, Options{}, onThree(testlog.Scanned(0, "kubectl-edit", ".x"))...).Proposals, "it would allow everyone's kubectl")
}

func TestRulesComeFromScansAndWarnOfAFight(t *testing.T) {
	proposal, _ := proposed(t, onThree(testlog.Scanned(0, "injector", ".x"))...)
	assert.Equal(t, []policies.Rule{{
		Managers:   []string{"injector"},
		Kinds:      []string{"Deployment.apps"},
		Namespaces: []string{"ns"},
		Fields:     []string{".x"},
	}}, proposal.Rules)

	proposal, _ = proposed(t, append(onThree(testlog.Wrote(0, "scaler/", analysis.Modified, ".spec.replicas")),
		onThree(testlog.TookBack(1, "scaler", ".spec.replicas"))...)...)
	assert.Contains(t, strings.Join(proposal.Notes, " "), "would only hide a fight")
}

func TestWhatGetsNoRule(t *testing.T) {
	for name, r := range map[string]*record.Record{
		"a borrowed name": testlog.With(testlog.Wrote(0, "thief/lifecycle-manager", analysis.Added, ".x"),
			func(r *record.Record) { r.Reason = analysis.WrongUser }),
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
	proposal, _ := proposed(t,
		onThree(testlog.With(testlog.Wrote(0, "a/b", analysis.Added, ".x"), func(r *record.Record) { r.Policy = "team" }))...)
	assert.Contains(t, proposal.Notes[0], "--policy")
}

func TestNoRuleForARevert(t *testing.T) {
	records := wrote("ci/fieldwatch-plan", "ConfigMap a .data.x", "ConfigMap b .data.x", "ConfigMap c .data.x")
	assert.Empty(t, build(t, Options{}, records...).Proposals)
}
