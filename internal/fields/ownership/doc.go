// Package ownership works out who changed what, from two versions of an
// object and their managedFields. It does no I/O, knows no policy and needs no
// schema: managedFields shows how each list is keyed and what is atomic.
//
// Each entry of managedFields has a tree, FieldsV1, that mirrors the object.
// "f:" steps into a map's key, "k:" into the list item with these key fields,
// and "v:" into a set's item. "." is the parent itself, and {} is a leaf.
//
// An owner has applied a container, and then `kubectl set image` runs:
//
//	before  containers: [{name: app, image: "api:1"}]
//	        owner        {"f:containers": {"k:{\"name\":\"app\"}": {".": {}, "f:name": {}, "f:image": {}}}}
//
//	after   containers: [{name: app, image: "api:2"}]
//	        owner        {"f:containers": {"k:{\"name\":\"app\"}": {".": {}, "f:name": {}}}}
//	        kubectl-set  {"f:containers": {"k:{\"name\":\"app\"}": {"f:image": {}}}}
//
// The "k:" step shows that the list is keyed by name, so the difference is at
// .containers[name="app"].image. kubectl-set holds that field afterwards, so
// the change is its own, and not a default or a mutating webhook's. The owner
// held it before, which only the old version still shows.
package ownership
