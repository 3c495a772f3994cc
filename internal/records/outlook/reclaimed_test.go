package outlook

import (
	"testing"
	"time"

	"github.com/fieldwatch/fieldwatch/internal/testing/teststage"
)

func TestReclaimed(t *testing.T) {
	check(t, map[string]story{
		"taken back": {
			func(s *stage) { s.Set(dev, owned, "2").Store(); s.Reconcile() },
			[]string{"dev/edit modified .spec.a: reclaimed"},
		},
		"when a replica's clock is behind": {
			func(s *stage) {
				s.Set(dev, owned, "2").Store()
				s.Reconcile()
				s.Records[1].Time = s.Records[0].Time.Add(-3 * time.Minute)
			},
			[]string{"dev/edit modified .spec.a: reclaimed"},
		},
		"with only the reclaim logged": {
			func(s *stage) { s.Set(dev, owned, "2").Store(); forgetLog(s); s.Reconcile() },
			[]string{"/edit held .spec.a: reclaimed"},
		},
		"after a scan showed it": {
			func(s *stage) { s.Set(dev, owned, "2").Store(); forgetLog(s); s.Scan(); s.Reconcile() },
			[]string{"/edit held .spec.a: reclaimed"},
		},
		"an added item, once the owner sends it too": {
			func(s *stage) {
				s.Set(dev, item, tree{"value": "1"}).Store()
				teststage.Put(tree{"spec": s.Config}, item+".value", "2")
				s.Reconcile()
			},
			[]string{"dev/edit added " + item + ": reclaimed"},
		},
	})
}
