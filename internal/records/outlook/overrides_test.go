package outlook

import (
	"fmt"
	"slices"
	"testing"
)

func TestOverrides(t *testing.T) {
	check(t, map[string]story{
		"a scan does not overrule the log": {
			func(s *stage) { s.Set(dev, owned, "2").Store(); s.Scan() },
			[]string{"dev/edit modified .spec.a: overrides, surviving"},
		},
		"taken by an earlier writer, however many came since": {
			func(s *stage) {
				for i := range 11 {
					s.Set(fmt.Sprint("user", i, "/edit"), owned, fmt.Sprint(i+2)).Store()
				}
				s.Records = slices.Concat(s.Records[:1], s.Records[10:])
			},
			[]string{"user0/edit modified .spec.a: resolved", "user10/edit modified .spec.a: overrides"},
		},
		"a manager that is named unknown": {
			func(s *stage) { s.Set("dev/unknown", owned, "2").Store(); s.Scan() },
			[]string{"dev/unknown modified .spec.a: overrides, surviving"},
		},
		"a removed map is one finding": {
			func(s *stage) {
				s.Config["probe"] = tree{"path": "/", "port": "80"}
				s.Reconcile()
				s.Live.Object["spec"].(tree)["probe"].(tree)["default"] = "1"
				s.Set(dev, ".spec.probe", nil).Store()
			},
			[]string{"dev/edit removed .spec.probe: overrides"},
		},
		"a removal, which is no retry of a change from the version before": {
			func(s *stage) {
				s.Set(dev, owned, nil)
				s.Set(dev, owned, "2").Store()
				s.Set(dev, owned, nil).Store()
			},
			[]string{"dev/edit removed .spec.a: overrides, 2 writes"},
		},
		"a delete": {func(s *stage) { s.Delete("dev").Store() }, []string{"dev/ deleted: overrides"}},
		"an addition that the policy says the owner removes": {
			func(s *stage) {
				s.Policy.Spec.Owner.Reverts.AdditionsOf = []string{"edit"}
				s.Set(dev, free, "1").Store()
				s.Set(bot, ".spec.probe.port", "1").Store()
			},
			[]string{"dev/edit added .spec.c: overrides", "bot/sync added .spec.probe.port: stays"},
		},
		"an owner that replaces objects": {
			func(s *stage) {
				s.Policy.Spec.Owner.Reverts.WholeObjects = true
				s.Set(dev, free, "1").Store()
				s.Set(dev, ".metadata.labels.team", "a").Store()
			},
			[]string{"dev/edit added .metadata.labels.team: stays", "dev/edit added .spec.c: overrides"},
		},
		"no claim about a hand-over of a value that may have been set back": {
			func(s *stage) {
				s.Set(dev, owned, "2").Store()
				s.Set(dev, owned, "1").Store()
				s.HandOver("admin/patch", "edit").Store()
			},
			[]string{"dev/edit modified .spec.a: unknown, 2 writes"},
		},
		"a hold that the owner was only handed does not show that it sends the value": {
			func(s *stage) {
				s.Set(dev, owned, "2").Store()
				s.HandOver("admin/patch", "edit").Store()
				s.Apply("ci/gitops", tree{"a": "2"}).Store()
				s.HandOver("admin/patch", "gitops").Store()
			},
			[]string{"dev/edit modified .spec.a: overrides", "ci/gitops claimed .spec.a: overrides"},
		},
		"a hand-over, until the owner applies": {
			func(s *stage) {
				s.Set(dev, free, "1").Store()
				s.HandOver("admin/patch", "edit").Store()
				s.Scan()
			},
			[]string{"dev/edit added .spec.c: overrides"},
		},
	})
}
