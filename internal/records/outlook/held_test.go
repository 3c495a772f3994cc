package outlook

import "testing"

func TestHeld(t *testing.T) {
	check(t, map[string]story{
		"a scan alone": {
			func(s *stage) { s.Set(dev, owned, "2").Store(); s.Set(dev, free, "1").Store(); s.Scan(); forgetLog(s) },
			[]string{"/edit held .spec.a: held, surviving", "/edit held .spec.c: held, surviving"},
		},
		"a log that starts after the first overwrite": {
			func(s *stage) { s.Set(dev, owned, "2").Store(); forgetLog(s); s.Set(dev, owned, "3").Store() },
			[]string{"dev/edit modified .spec.a: held"},
		},
		"an object that someone else replaced": {
			func(s *stage) {
				s.Delete("dev").Store()
				s.Create(dev, tree{"c": "1"}).Store()
				s.Set(bot, owned, "2").Store()
			},
			[]string{"dev/edit forced-replacement: held", "bot/sync added .spec.a: held"},
		},
	})
}
