package outlook

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/records/ownerusers"
	"github.com/fieldwatch/fieldwatch/internal/testing/teststage"
	"github.com/fieldwatch/fieldwatch/policies"
)

// withoutUsers is a policy as a preset has it, in a webhook that has seen the owner.
func withoutUsers(s *stage) {
	seen := ownerusers.NewSet()
	seen.Add(ownerusers.Use{Policy: s.Policy.Name, Manager: teststage.Owner, User: teststage.Owner})
	s.Policy.Spec.Owner.Users = nil
	s.OwnerUsers = seen
	s.Nameless = true
}

func allowBot(s *stage) { s.Policy.Spec.Allow = []policies.Rule{{Managers: []string{"sync"}}} }

func moveTo(s *stage, components ...string) {
	s.Policy.Spec.Component.Labels = []string{"part-of"}
	for _, component := range components {
		s.Edit("owner/owner", func(object *unstructured.Unstructured) {
			object.SetLabels(map[string]string{"managed": "true", "part-of": component})
		}).Store()
	}
}

func botAndOwnerTakeTurns(s *stage) {
	allowBot(s)
	for range 3 {
		s.Set(bot, free, "1").Store()
		s.Set("owner/owner", free, nil).Store()
	}
}

func TestTheOwnersOwnWork(t *testing.T) {
	check(t, map[string]story{
		"a delete that may be the owner's":  {func(s *stage) { withoutUsers(s); s.Delete(teststage.Owner).Store() }, nil},
		"a removal that may be the owner's": {func(s *stage) { withoutUsers(s); s.Set("owner/owner", owned, nil).Store() }, nil},
		"a removal of someone's addition": {
			func(s *stage) {
				withoutUsers(s)
				s.Set(dev, free, "1").Store()
				s.Set("owner/owner", free, nil).Store()
			},
			[]string{"dev/edit added .spec.c: reclaimed"},
		},
		"a move between components": {func(s *stage) { moveTo(s, "apps", "infra") }, []string{"owner/owner moved: resolved"}},
		"two components that send it in turn": {
			func(s *stage) { moveTo(s, "apps", "infra", "apps") },
			[]string{"owner/owner moved: fight, 2 writes"},
		},
		"a quick fight over an allowed writer's addition": {botAndOwnerTakeTurns, []string{"/sync held .spec.c: fight"}},
		"the same, where the owner's writes have no name": {
			func(s *stage) { withoutUsers(s); botAndOwnerTakeTurns(s) },
			[]string{"/sync held .spec.c: fight"},
		},
		"a quick fight over the owner's field": {
			func(s *stage) {
				allowBot(s)
				for range 3 {
					s.Set(bot, owned, "2").Store()
					s.Reconcile()
				}
			},
			[]string{"bot/sync modified .spec.a: fight, 3 writes"},
		},
	})
}

func TestAValueSetBackByHand(t *testing.T) {
	setBackBy := func(who string) func(*stage) {
		return func(s *stage) {
			s.Policy.Spec.LogValues = true
			s.Set(dev, owned, "2").Store()
			s.Set(who, owned, "1").Store()
			later()
			s.Scan()
		}
	}
	check(t, map[string]story{
		"by its writer": {setBackBy(dev), []string{"dev/edit modified .spec.a: held, surviving, 2 writes"}},
		"by another":    {setBackBy(bot), []string{"dev/edit modified .spec.a: resolved", "bot/sync modified .spec.a: held, surviving"}},
	})
}
