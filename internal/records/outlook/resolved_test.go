package outlook

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/testing/teststage"
)

func TestResolved(t *testing.T) {
	check(t, map[string]story{
		"cleaning up is no new finding": {
			func(s *stage) { s.Set(dev, item, tree{"value": "1"}).Store(); s.Set("admin/edit", item, nil).Store() },
			[]string{"dev/edit added " + item + ": resolved"},
		},
		"nor is setting the logged value back": {
			func(s *stage) {
				s.Policy.Spec.LogValues = true
				s.Set(dev, owned, "2").Store()
				s.Set("admin/fix", owned, "1").Store()
			},
			[]string{"dev/edit modified .spec.a: resolved"},
		},
		"but removing what the owner sends is": {
			func(s *stage) { s.Set(dev, owned, "2").Store(); s.Set("admin/fix", owned, nil).Store() },
			[]string{"dev/edit modified .spec.a: resolved", "admin/fix removed .spec.a: overrides"},
		},
		"a later scan keeps the first one's finding": {
			func(s *stage) {
				s.Set(dev, free, "1").Store()
				s.Scan()
				s.Set(dev, free, nil).Store()
				s.Scan()
				forgetLog(s)
			},
			[]string{"/edit held .spec.c: resolved"},
		},
		"a new object": {
			func(s *stage) { s.Set(dev, free, "1").Store(); s.Delete("owner").Store(); s.Reconcile(); s.Scan() },
			[]string{"dev/edit added .spec.c: resolved"},
		},
		"no object": {
			func(s *stage) { s.Set(dev, free, "1").Store(); s.Delete("owner").Store(); s.Scan() },
			[]string{"dev/edit added .spec.c: resolved"},
		},
		"a removal that the owner has applied over": {
			func(s *stage) { s.Set(dev, owned, nil).Store(); later(); s.Reconcile(); s.Scan() },
			[]string{"dev/edit removed .spec.a: resolved"},
		},
		"a deleted object that is back": {
			func(s *stage) { s.Delete("dev").Store(); s.Reconcile(); s.Scan() },
			[]string{"dev/ deleted: resolved"},
		},
		"a hand-over, once the owner has applied": {
			func(s *stage) {
				s.Set(dev, free, "1").Store()
				s.HandOver("admin/patch", "edit").Store()
				s.Reconcile()
				s.Scan()
			},
			[]string{"dev/edit added .spec.c: resolved"},
		},
		"a removed empty map that a later write brings back": {
			func(s *stage) {
				s.Apply("ci/gitops", tree{"template": tree{"env": []any{tree{"name": "X"}}}}).Store()
				s.Set(bot, item+".value", "1").Store()
				s.Apply("ci/gitops", tree{}).Store()
				s.Set(dev, ".spec.template", nil).Store()
				s.Records = s.Records[len(s.Records)-1:]
				s.Set(dev, item+".value", "2").Store()
			},
			[]string{"dev/edit removed .spec.template: resolved", "dev/edit added " + item + ": restarts-pods"},
		},
		"not a value in an item that the manager has added again": {
			func(s *stage) {
				teststage.Put(tree{"spec": s.Config}, item+".value", "0")
				s.Reconcile()
				later()
				for _, write := range []struct {
					who, path string
					value     any
				}{{bot, item + ".value", "1"}, {dev, item, nil}, {bot, item + ".value", "2"}} {
					s.Set(write.who, write.path, write.value).Store()
					s.Scan()
				}
				forgetLog(s)
			},
			[]string{"/sync held " + item + ": held, surviving"},
		},
		"not by a scan of another cluster that has no name": {
			func(s *stage) {
				s.Set(dev, free, "1").Store()
				s.Scan()
				later()
				other := teststage.New(tree{"a": "1"})
				other.Live.SetUID("other")
				other.Scan()
				s.Records = append(s.Records, other.Records...)
				for _, r := range s.Records {
					r.Cluster, r.ScanID = "", r.ScanID+r.Time.Format(time.TimeOnly)
				}
			},
			[]string{"dev/edit added .spec.c: stays, surviving"},
		},
		"not by saved files": {
			func(s *stage) {
				s.Set(dev, free, "1").Store()
				s.ScanCopy(s.Live)
				forgetLog(s)
				later()
				s.ScanCopy(nil)
			},
			[]string{"/edit held .spec.c: held, surviving"},
		},
		"not by deleting the writer's entry": {
			func(s *stage) {
				s.Set(dev, free, "1").Store()
				s.Edit("dev/hide", func(object *unstructured.Unstructured) { object.SetManagedFields(object.GetManagedFields()[:1]) }).Store()
				s.Scan()
			},
			[]string{"dev/edit added .spec.c: stays", "dev/hide reassigned .spec.c: stays"},
		},
	})
}
