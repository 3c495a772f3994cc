package outlook

import "testing"

func TestStays(t *testing.T) {
	check(t, map[string]story{
		"an addition": {func(s *stage) { s.Set(dev, free, "1").Store() }, []string{"dev/edit added .spec.c: stays"}},
		"in a pod template, and inside it": {
			func(s *stage) {
				s.Set(dev, item, tree{"value": "1"}).Store()
				s.Set(bot, item+".value", "2").Store()
				s.Scan()
			},
			[]string{"dev/edit added " + item + ": restarts-pods, surviving", "bot/sync modified " + item + ".value: restarts-pods, surviving"},
		},
		"a scan, when the owner has applied since": {
			func(s *stage) {
				s.Set(dev, ".spec.probe", tree{"path": "/", "port": "80"}).Store()
				upgrade(s)
				s.Scan()
				forgetLog(s)
			},
			[]string{"/edit held .spec.probe: stays, surviving"},
		},
		"a field that was taken, and that the owner no longer sends": {
			func(s *stage) { s.Set(dev, owned, "2").Store(); delete(s.Config, "a"); upgrade(s); s.Scan() },
			[]string{"dev/edit modified .spec.a: stays, surviving"},
		},
		"anything, where the owner only creates": {
			func(s *stage) {
				s.Policy.Spec.Owner.Reverts.NothingOn.Labels = []string{"managed"}
				s.Set(dev, owned, "2").Store()
			},
			[]string{"dev/edit modified .spec.a: stays"},
		},
	})
}
