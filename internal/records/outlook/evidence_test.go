package outlook

import (
	"testing"
	"time"

	"github.com/fieldwatch/fieldwatch/internal/records/record"
)

func lastRecord(s *stage) *record.Record { return s.Records[len(s.Records)-1] }

// scanAfterOwnersDelete has an addition, and then a scan that does not list its object.
func scanAfterOwnersDelete(s *stage) *record.ScanTotals {
	s.Set(dev, free, "1").Store()
	s.Delete("owner").Store()
	later()
	s.Scan()
	return lastRecord(s).ScanTotals
}

func TestOnlyAWholeScanProvesAbsence(t *testing.T) {
	isOpen := []string{"dev/edit added .spec.c: stays"}
	check(t, map[string]story{
		"a whole scan":             {func(s *stage) { scanAfterOwnersDelete(s) }, []string{"dev/edit added .spec.c: resolved"}},
		"an incomplete scan":       {func(s *stage) { scanAfterOwnersDelete(s).UnreadableCount = 1 }, isOpen},
		"a scan of another scope":  {func(s *stage) { scanAfterOwnersDelete(s).Scope = "namespace other" }, isOpen},
		"a scan by another policy": {func(s *stage) { scanAfterOwnersDelete(s).Policies = []string{"other"} }, isOpen},
		"a scan that lost records": {func(s *stage) { scanAfterOwnersDelete(s).Managed = 1 }, isOpen},
		"a cut record": {
			func(s *stage) {
				s.Set(dev, free, "1").Store()
				later()
				s.Scan()
				s.Records[len(s.Records)-2].Managers[0].Fields = nil
			},
			isOpen,
		},
		"a scan that began before the write": {
			func(s *stage) {
				began := time.Now().Add(-time.Second)
				scanAfterOwnersDelete(s).Began = began
			},
			isOpen,
		},
	})
}

func TestWhatIsNoEvidence(t *testing.T) {
	check(t, map[string]story{
		"an apply under the owner's name by someone else": {
			func(s *stage) {
				s.Create("dev/owner", tree{"a": "2", "b": "1"}).Store()
				later()
				s.Scan()
			},
			[]string{"dev/owner modified .spec.a: overrides"},
		},
		"the entry's time after such an apply": {
			func(s *stage) {
				s.Create("dev/owner", tree{"a": "2", "b": "1"}).Store()
				later()
				s.Set(bot, free, "1").Store()
			},
			[]string{"dev/owner modified .spec.a: overrides", "bot/sync added .spec.c: stays"},
		},
		"the old version, 59 seconds after an attempt": {
			func(s *stage) {
				s.Set(dev, free, "1")
				time.Sleep(59 * time.Second)
				s.Scan()
			},
			[]string{"dev/edit added .spec.c: unknown"},
		},
		"but after 60": {
			func(s *stage) {
				s.Set(dev, free, "1")
				time.Sleep(60 * time.Second)
				s.Scan()
			},
			[]string{"dev/edit added .spec.c: not-stored"},
		},
		"a second review of one removal": {
			func(s *stage) {
				s.Set(dev, owned, nil)
				s.Set(bot, free, "1").Store()
				s.Set(dev, owned, nil).Store()
			},
			[]string{"dev/edit removed .spec.a: overrides", "bot/sync added .spec.c: stays"},
		},
		"a reclaim from before a restore of etcd": {
			func(s *stage) {
				backup := s.Live
				upgrade(s)
				s.Set(bot, owned, "2").Store()
				s.Reconcile()
				time.Sleep(time.Hour)
				s.Live = backup
				s.Set(dev, owned, "3")
			},
			[]string{"bot/sync modified .spec.a: reclaimed", "dev/edit modified .spec.a: overrides"},
		},
	})
}
