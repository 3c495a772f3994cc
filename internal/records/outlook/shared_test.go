package outlook

import "testing"

func TestShared(t *testing.T) {
	check(t, map[string]story{
		"an apply of the owner's value": {func(s *stage) { s.Apply(bot, tree{"a": "1"}).Store() }, []string{"bot/sync claimed .spec.a: shared"}},
		"an addition that the owner came to send": {
			func(s *stage) { s.Set(dev, free, "1").Store(); s.Config["c"] = "1"; s.Reconcile(); s.Scan() },
			[]string{"dev/edit added .spec.c: shared, surviving"},
		},
		"a claim in doubt, which does not move its entry's time": {
			func(s *stage) {
				s.Apply(bot, tree{"c": "1"}).Store()
				later()
				s.Set(dev, ".spec.b", "2")
				s.Apply(bot, tree{"a": "1", "c": "1"}).Store()
				later()
				s.Scan()
			},
			[]string{
				"bot/sync claimed .spec.a: shared, surviving",
				"dev/edit modified .spec.b: resolved",
				"bot/sync added .spec.c: stays, surviving",
			},
		},
		"until the owner stops sending it": {
			func(s *stage) { s.Apply(bot, tree{"a": "1"}).Store(); delete(s.Config, "a"); upgrade(s); s.Scan() },
			[]string{"bot/sync claimed .spec.a: held, surviving"},
		},
	})
}
