package plan

import (
	"context"
	"encoding/base64"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/ownership"
	"github.com/fieldwatch/fieldwatch/policies"
)

// previewApply learns what the owner wants, from a dry run of its manifest under its name.
func (p *planner) previewApply(ctx context.Context) (err error) {
	if p.desired == nil {
		return nil
	}
	manager := Manager
	if p.owner != nil {
		manager = p.owner.Manager
	}
	if p.applied, err = p.server.apply(ctx, asApplied(p.desired), manager); err != nil {
		return fmt.Errorf("the dry run of its manifest failed: %s", p.explain(err))
	}
	entries, err := entriesOf(p.applied)
	p.sent = fieldpath.NewSet()
	for _, e := range entries {
		if e.Manager == manager && e.isApply() {
			p.sent = e.set
		}
	}
	return err
}

// asApplied drops what a copy from a cluster has beyond a manifest. It also encodes a
// Secret's stringData, which the API server would not compare with others' data.
func asApplied(manifest *unstructured.Unstructured) *unstructured.Unstructured {
	object := manifest.DeepCopy()
	delete(object.Object, "status")
	for _, key := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"} {
		unstructured.RemoveNestedField(object.Object, "metadata", key)
	}
	if texts, found, _ := unstructured.NestedStringMap(object.Object, "stringData"); found && isSecret(object) {
		data, _ := object.Object["data"].(tree)
		if data == nil {
			data = tree{}
		}
		for key, text := range texts {
			data[key] = base64.StdEncoding.EncodeToString([]byte(text))
		}
		object.Object["data"] = data
		delete(object.Object, "stringData")
	}
	return object
}

func (p *planner) driftOf(holder *entry, at fieldpath.Path, held analysis.Field) Drift {
	switch {
	case p.sent == nil && held.Overlap == analysis.Shared:
		return Shared
	case p.sent == nil, holder.APIVersion != p.live.GetAPIVersion():
		return Unknown
	case !touches(p.sent, at) && p.mayBeOwnersMarker(held.Path):
		return Unknown
	case !touches(p.sent, at):
		return Adds
	}
	inner, differs := below(holder.set, at), false
	if inner.Empty() && at[len(at)-1].FieldName != nil {
		differs = p.applyChanges(at)
	}
	inner.Leaves().Iterate(func(rest fieldpath.Path) {
		path := slices.Concat(at, rest)
		differs = differs || !isKey(path) && (!touches(p.sent, path) || p.applyChanges(path))
	})
	if differs {
		return Overrides
	}
	return Shared
}

func (p *planner) applyChanges(path fieldpath.Path) bool {
	before, _ := valueAt(p.live.Object, path)
	after, _ := valueAt(p.applied.Object, path)
	return !reflect.DeepEqual(before, after)
}

// mayBeOwnersMarker knows the labels and annotations that owners add to what their manifests say.
func (p *planner) mayBeOwnersMarker(path analysis.Path) bool {
	if len(path) != 3 || path[0] != ".metadata" {
		return false
	}
	managed, key := &p.spec.Managed, path[2][1:]
	all := []policies.Markers{managed.Markers}
	for _, objects := range managed.HeldByOwnerOn {
		all = append(all, objects.Markers)
	}
	before := func(separator string) func(string) bool {
		own, _, _ := strings.Cut(key, separator)
		return func(marker string) bool { return marker == own || strings.HasPrefix(marker, own+separator) }
	}
	return slices.ContainsFunc(all, func(markers policies.Markers) bool {
		return path[1] == ".labels" && slices.ContainsFunc(markers.Labels, before("=")) || path[1] == ".annotations" && slices.ContainsFunc(markers.Annotations, before("/"))
	})
}

// listBareHolds adds holds on an absent map that the owner sends empty. No scan lists one, yet the owner's apply would conflict with it.
func (p *planner) listBareHolds() {
	if p.sent == nil {
		return
	}
	p.sent.Leaves().Iterate(func(path fieldpath.Path) {
		if found, _ := valueAt(p.live.Object, path); found != nil || path[len(path)-1].FieldName == nil {
			return
		}
		for _, e := range p.entries {
			isListed := func(f *field) bool { return f.holder == e && ownership.PathOf(path).HasPrefix(ownership.PathOf(f.at)) }
			isForeign := !p.isOwner(e) && p.isChosen(e.Manager) && !p.permitOf(e).Covers(ownership.PathOf(path))
			if isForeign && e.set.Has(path) && below(e.set, path).Empty() && !slices.ContainsFunc(p.fields, isListed) {
				p.fields = append(p.fields, p.judge(e, path.Copy(), analysis.Field{Path: analysis.Path(ownership.PathOf(path))}))
			}
		}
	})
}

// listUnmetFields adds what the owner sends and the object lacks, which no scan can show, and what an allowed writer has overwritten.
func (p *planner) listUnmetFields() {
	if p.sent == nil || len(p.managers) > 0 {
		return
	}
	listed := fieldpath.NewSet()
	for _, f := range p.fields {
		listed.Insert(f.at)
	}
	p.sent.RecursiveDifference(listed).Leaves().Iterate(func(path fieldpath.Path) {
		_, depth := valueAt(p.live.Object, path)
		at := path[:min(depth+1, len(path))].Copy()
		wanted, _ := valueAt(p.applied.Object, path)
		members, isMap := wanted.(tree)
		asksForNothing := wanted == nil || isMap && (len(members) == 0 || depth == len(path) && !p.isHeldWhole(path))
		if asksForNothing || listed.Has(at) || !p.applyChanges(path) {
			return
		}
		f := &field{at: at, Field: Field{Path: ownership.PathOf(at).String(), Drift: Missing, Action: Leave, Reason: "There is nothing to take away."}}
		for _, e := range p.entries {
			switch {
			case depth < len(path) || !e.set.Has(path):
			case p.isOwner(e):
				return // The manifest is newer than the owner's last apply.
			default:
				f.Manager, f.Drift, f.Reason, f.holder = e.Manager, Overrides, "The policy allows it.", e
			}
		}
		listed.Insert(at)
		p.fields = append(p.fields, f)
	})
}

// isHeldWhole tells an atomic map from one that the manifest merely leaves empty.
func (p *planner) isHeldWhole(path fieldpath.Path) bool {
	return !slices.ContainsFunc(p.entries, func(e *entry) bool { return !below(e.set, path).Empty() })
}

// nextApply also reports whether the patch and that apply may change the value.
func (p *planner) nextApply(f *field) (text string, changes bool) {
	switch {
	case p.inventory.Owner.Reach == policies.Nothing:
		return "leaves the object alone", false
	case f.Action == Remove:
		return "leaves it removed", true
	case f.Drift == Missing:
		return "restores it", true
	case f.Drift == Shared:
		return "keeps the value", false
	case f.Action == HandOver && f.Drift == Adds:
		return "removes it", true
	case f.Action == HandOver && f.Drift == Unknown:
		return "resets or removes it", true
	case f.Drift == Overrides && (f.Action == HandOver || !p.ownerApplies()):
		return "resets it", true
	case f.Drift == Overrides:
		return "fails on a conflict, or resets it if forced", true
	case f.Drift == Adds && p.removesAdditionsOf(f):
		return "removes it", true
	case f.Drift == Adds:
		return "leaves it", false
	default:
		return "unknown", false
	}
}

func (p *planner) removesAdditionsOf(f *field) bool {
	reach := p.spec.Owner.Reverts.Reach(p.live.GetLabels(), p.live.GetAnnotations(), f.Manager, f.holder.Subresource)
	return reach == policies.Additions || reach == policies.Content && !strings.HasPrefix(f.Path, ".metadata.") && !strings.HasPrefix(f.Path, ".status.")
}
