package outlook

import "testing"

func TestUnknown(t *testing.T) {
	check(t, map[string]story{
		"a newer dump that does not show it": {
			func(s *stage) {
				s.Set(dev, free, "1").Store()
				s.Scan()
				s.Set(dev, free, nil).Store()
				s.ScanCopy(s.Live)
				forgetLog(s)
			},
			[]string{"/edit held .spec.c: unknown"},
		},
		"two writes from one version": {
			func(s *stage) { s.Set(dev, owned, "2"); s.Set(bot, free, "1").Store() },
			[]string{"dev/edit modified .spec.a: unknown", "bot/sync added .spec.c: unknown"},
		},
		"a removal of what nobody held, once the owner has applied": {
			func(s *stage) {
				s.Live.Object["spec"].(tree)["c"] = "default"
				s.Set(dev, free, nil).Store()
				s.Config["c"] = "1"
				upgrade(s)
				s.Scan()
			},
			[]string{"dev/edit removed .spec.c: unknown"},
		},
		"a take that the owner has applied over, with no reclaim": {
			func(s *stage) {
				s.Set(dev, owned, "2").Store()
				delete(s.Config, "a")
				upgrade(s)
				s.Set(bot, free, "1").Store()
			},
			[]string{"dev/edit modified .spec.a: unknown", "bot/sync added .spec.c: stays"},
		},
	})
}
