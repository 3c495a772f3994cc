package outlook

import (
	"testing"

	"github.com/fieldwatch/fieldwatch/internal/testing/teststage"
)

func TestItemsThatSeveralWritersShare(t *testing.T) {
	const ci = "ci/gitops"
	withValue := func(value string) tree {
		spec := tree{}
		teststage.Put(tree{"spec": spec}, item+".value", value)
		return spec
	}
	ownerSends := func(s *stage, value string) {
		later()
		teststage.Put(tree{"spec": s.Config}, item+".value", value)
		s.Reconcile()
		later()
	}
	check(t, map[string]story{
		"a claim inside an item keeps its first writer's finding open": {
			func(s *stage) {
				s.Apply(ci, withValue("1")).Store()
				s.Apply(ci, tree{}).Store()
				s.Set(dev, item+".value", "2").Store()
				s.Apply(ci, withValue("2")).Store()
				s.Set(dev, item+".value", "3").Store()
			},
			[]string{
				"ci/gitops added " + item + ": unknown", "dev/edit added " + item + ": restarts-pods",
				"ci/gitops claimed " + item + ".value: resolved", "dev/edit modified " + item + ".value: restarts-pods",
			},
		},
		"a removed value is not back when its item goes": {
			func(s *stage) {
				ownerSends(s, "0")
				s.Apply(ci, withValue("1")).Store()
				s.Apply(ci, tree{}).Store()
				s.Set(dev, item, nil).Store()
			},
			[]string{"dev/edit removed " + item + ": overrides", "ci/gitops removed " + item + ".value: overrides, 2 writes"},
		},
		"an item does not stay once the owner has taken back a part of it": {
			func(s *stage) {
				s.Apply(ci, withValue("1")).Store()
				s.Set(bot, item+".value", "2").Store()
				ownerSends(s, "3")
				s.Apply(ci, withValue("4")).Store()
			},
			[]string{
				"ci/gitops added " + item + ": held",
				"bot/sync modified " + item + ".value: reclaimed",
				"ci/gitops modified " + item + ".value: overrides",
			},
		},
		"a part in an item that the owner removes does not stay": {
			func(s *stage) {
				s.Policy.Spec.Owner.Reverts.AdditionsOf = []string{"edit"}
				s.Set(dev, item+".value", "1").Store()
				s.Set(bot, item+".value", "2").Store()
				upgrade(s)
				s.Scan()
				forgetLog(s)
			},
			[]string{"/edit held " + item + ": held, surviving", "/sync held " + item + ": held, surviving"},
		},
	})
}
