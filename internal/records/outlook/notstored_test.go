package outlook

import "testing"

func TestNotStored(t *testing.T) {
	check(t, map[string]story{
		"a refused write does not take the credit": {
			func(s *stage) { s.Set(dev, free, "1").Store(); s.Set(bot, free, "2"); later(); s.Scan() },
			[]string{"dev/edit added .spec.c: stays, surviving", "bot/sync modified .spec.c: not-stored"},
		},
		"nor under the same manager name, with the object moved on": {
			func(s *stage) {
				s.Set(dev, free, "1").Store()
				later()
				s.Set("bot/edit", free, "2")
				upgrade(s)
				s.Scan()
			},
			[]string{"dev/edit added .spec.c: stays, surviving", "bot/edit modified .spec.c: resolved"},
		},
		"within a minute it may yet land": {
			func(s *stage) { s.Set(dev, free, "1").Store(); s.Set(bot, free, "2"); s.Scan() },
			[]string{"dev/edit added .spec.c: stays, surviving", "bot/sync modified .spec.c: unknown"},
		},
		"two refused writes are no fight": {
			func(s *stage) { s.Set(dev, owned, "2"); later(); s.Set(dev, owned, "2"); later(); s.Scan() },
			[]string{"dev/edit modified .spec.a: not-stored"},
		},
		"a refused delete": {
			func(s *stage) { s.Set(dev, free, "1").Store(); s.Delete("bot"); later(); s.Scan() },
			[]string{"bot/ deleted: not-stored", "dev/edit added .spec.c: stays, surviving"},
		},
		"a create of a name that is taken": {
			func(s *stage) {
				s.Scan()
				live := s.Live
				s.Live = nil
				s.Create(dev, tree{"a": "2"})
				s.Live = live
				later()
				s.Scan()
			},
			[]string{"dev/edit created: not-stored"},
		},
		"an old dump is no witness": {
			func(s *stage) { saved := s.Live; s.Set(dev, free, "1").Store(); later(); s.ScanCopy(saved) },
			[]string{"dev/edit added .spec.c: stays"},
		},
		"attempts from one version are one write": {
			func(s *stage) { s.Set(dev, free, "1"); s.Set(dev, free, "1"); s.Set(dev, free, "1").Store() },
			[]string{"dev/edit added .spec.c: stays"},
		},
		"losing a race to a write that was refused before is no fight": {
			func(s *stage) {
				s.Set(bot, free, "1")
				later()
				s.Set(dev, free, "2")
				s.Set(bot, free, "1").Store()
				s.Set(dev, free, "2").Store()
			},
			[]string{"bot/sync added .spec.c: resolved", "dev/edit modified .spec.c: stays"},
		},
		"a second write is no retry if a scan came between": {
			func(s *stage) {
				s.Set(dev, owned, "2")
				s.Set(dev, free, "1").Store()
				s.Scan()
				s.Set(dev, free, "2").Store()
				later()
				s.Scan()
			},
			[]string{"dev/edit modified .spec.a: resolved", "dev/edit modified .spec.c: stays, surviving, 2 writes"},
		},
		"a write that lost a race and was retried is one too": {
			func(s *stage) { s.Set(dev, owned, "2"); s.Set(bot, free, "1").Store(); s.Set(dev, owned, "2").Store() },
			[]string{"dev/edit modified .spec.a: overrides", "bot/sync added .spec.c: stays"},
		},
	})
}
