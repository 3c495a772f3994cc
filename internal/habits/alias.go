package habits

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/fields/kinds"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
)

// aliases are the two names of a pod template's service account. The API server fills in either from the other.
var aliases = map[string]string{
	".template.spec.serviceAccountName": "serviceAccount",
	".template.spec.serviceAccount":     "serviceAccountName",
}

// AliasesOf returns the fields that must go with some others, or the API server would put those back.
// An applier holds only the name that it sent, so nobody holds an alias, and no scan lists it.
func (o *Ownership) AliasesOf(paths []fieldpath.Path) (found []fieldpath.Path) {
	if !kinds.IsBuiltIn(schema.ParseGroupKind(o.Object.GroupKind())) {
		return nil
	}
	for _, path := range paths {
		name, hasAlias := aliases[ownership.PathOf(path[max(len(path)-3, 0):]).String()]
		if !hasAlias || slices.ContainsFunc(o.Ledger.Holders(path), o.IsOwners) {
			continue
		}
		alias := slices.Concat(path[:len(path)-1], fieldpath.MakePathOrDie(name))
		if len(o.Ledger.Holders(alias)) == 0 {
			found = append(found, alias)
		}
	}
	return found
}
