package outlook

import (
	"testing"
	"time"
)

func fightTwice(s *stage) {
	for range 2 {
		s.Set(dev, owned, "2").Store()
		s.Reconcile()
	}
}

func TestFight(t *testing.T) {
	check(t, map[string]story{
		"a hand-over between two edits is no turn": {
			func(s *stage) {
				s.Policy.Spec.LogValues = true
				s.Set(dev, owned, "2").Store()
				s.Set(dev, owned, "1").Store()
				s.HandOver("admin/patch", "edit").Store()
				s.Set(dev, owned, "3").Store()
			},
			[]string{"dev/edit modified .spec.a: held, 2 writes"},
		},
		"with the owner, whatever came before": {
			func(s *stage) {
				s.Set(bot, owned, "0").Store()
				s.Reconcile()
				for range 5 {
					s.Set(dev, owned, "2").Store()
					s.Reconcile()
				}
			},
			[]string{"bot/sync modified .spec.a: reclaimed", "dev/edit modified .spec.a: fight, 5 writes"},
		},
		"over an addition that the owner removes": {
			func(s *stage) {
				for range 5 {
					s.Set(dev, item, tree{"value": "1"}).Store()
					s.HandOver("owner/owner", "edit").Store()
					s.Reconcile()
				}
			},
			[]string{"dev/edit added " + item + ": fight, 5 writes"},
		},
		"over a removal, which the owner undoes with no record": {
			func(s *stage) { s.Set(dev, owned, nil).Store(); later(); s.Reconcile(); s.Set(dev, owned, nil).Store() },
			[]string{"dev/edit removed .spec.a: fight, 2 writes"},
		},
		"between two others": {
			func(s *stage) {
				s.Set(dev, free, "1").Store()
				s.Set(bot, free, "2").Store()
				s.Set(dev, free, "3").Store()
			},
			[]string{"dev/edit modified .spec.c: fight, 2 writes", "bot/sync modified .spec.c: fight"},
		},
		"over when the object is deleted": {
			func(s *stage) {
				fightTwice(s)
				s.Delete("bot").Store()
			},
			[]string{"bot/ deleted: overrides", "dev/edit modified .spec.a: reclaimed, 2 writes"},
		},
		"over after a day of peace": {
			func(s *stage) {
				fightTwice(s)
				time.Sleep(peace)
				s.Scan()
			},
			[]string{"dev/edit modified .spec.a: reclaimed, 2 writes"},
		},
		"not over after an hour": {
			func(s *stage) {
				fightTwice(s)
				time.Sleep(time.Hour)
				s.Scan()
			},
			[]string{"dev/edit modified .spec.a: fight, 2 writes"},
		},
		"not without the other party between": {
			func(s *stage) { s.Set(dev, owned, "2").Store(); later(); s.Set(dev, owned, "3").Store(); s.Reconcile() },
			[]string{"dev/edit modified .spec.a: reclaimed, 2 writes"},
		},
		"not across two objects": {
			func(s *stage) {
				s.Set(dev, owned, "2").Store()
				s.Delete("owner").Store()
				upgrade(s)
				s.Set(dev, owned, "2").Store()
			},
			[]string{"dev/edit modified .spec.a: overrides, 2 writes"},
		},
	})
}
