package outlook

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"github.com/fieldwatch/fieldwatch/internal/testing/teststage"
	"github.com/fieldwatch/fieldwatch/policies"
)

func editAndHandOver(s *stage, path string) {
	s.Set(dev, path, "2").Store()
	s.HandOver("admin/patch", "edit").Store()
	s.Scan()
}

// The server defaults .spec.a, which these owners do not send.
func TestOwnersThatWriteByUpdate(t *testing.T) {
	const sent, defaulted, label = ".spec.b", ".spec.a", ".metadata.labels.managed"
	for name, test := range map[string]struct {
		method policies.Method
		play   func(*stage)
		want   string
	}{
		"a default is held, and not sent": {
			policies.ThreeWay,
			func(s *stage) { s.Set(dev, defaulted, "2").Store() },
			"dev/edit modified .spec.a: held",
		},
		"a two-way owner leaves any edit": {
			policies.TwoWay,
			func(s *stage) { s.Set(dev, sent, "2").Store() },
			"dev/edit modified .spec.b: stays",
		},
		"a removed key is put back": {
			policies.ThreeWay,
			func(s *stage) { s.Set(dev, sent, nil).Store() },
			"dev/edit removed .spec.b: overrides",
		},
		"and a scan shows that it was": {
			policies.ThreeWay,
			func(s *stage) {
				s.Set(dev, sent, nil).Store()
				later()
				s.Reconcile()
				s.Scan()
			},
			"dev/edit removed .spec.b: resolved",
		},
		"a hand-over of what the owner sends, until it applies": {
			policies.ThreeWay,
			func(s *stage) { editAndHandOver(s, label) },
			"dev/edit modified " + label + ": overrides",
		},
		"and once it has applied": {
			policies.ThreeWay,
			func(s *stage) {
				editAndHandOver(s, label)
				upgrade(s)
				s.Scan()
			},
			"dev/edit modified " + label + ": resolved",
		},
		"a hand-over of what may be a default": {
			policies.ThreeWay,
			func(s *stage) { editAndHandOver(s, defaulted) },
			"dev/edit modified .spec.a: unknown",
		},
		"a replacing owner gives a default that was set back the same value": {
			policies.Replace,
			func(s *stage) {
				s.Policy.Spec.LogValues = true
				s.Set(dev, defaulted, "2").Store()
				s.Set(dev, defaulted, "default").Store()
				later()
				s.Scan()
			},
			"dev/edit modified .spec.a: held, surviving, 2 writes",
		},
		"a two-way owner may change a field that it was handed, with no record": {
			policies.TwoWay,
			func(s *stage) { editAndHandOver(s, sent) },
			"dev/edit modified .spec.b: unknown",
		},
		"a replacing owner removes an addition": {
			policies.Replace,
			func(s *stage) { s.Set(dev, free, "2").Store() },
			"dev/edit added .spec.c: overrides",
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := teststage.NewWithMethod(tree{"b": "1"}, test.method)
			later()
			test.play(s)
			assert.Equal(t, []string{test.want}, describe(t, findingsIn(t, slices.Collect(strings.Lines(s.Log())))), name)
		})
	}
}

func TestWhatAClientSideOwnersHoldShowsInABuiltInKind(t *testing.T) {
	for _, test := range []struct {
		apiVersion, kind, path string
		want                   Outlook
	}{
		{"v1", "Service", ".spec.type", Held},
		{"batch/v1", "CronJob", ".spec.suspend", Held},
		{"v1", "ConfigMap", ".data.mode", Overrides},
		{"apps/v1", "Deployment", `.spec.template.spec.containers[name="app"].image`, Overrides},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := teststage.NewWithMethod(tree{"b": "1"}, policies.ThreeWay)
			taken := s.Set(dev, ".spec.b", "2").Records[0]
			taken.APIVersion, taken.Kind, taken.Fields[0].Path = test.apiVersion, test.kind, test.path
			assert.Equal(t, test.want, findingsIn(t, []string{taken.Line()})[0].Outlook, test.path)
		})
	}
}
