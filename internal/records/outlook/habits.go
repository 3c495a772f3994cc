package outlook

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/fields/kinds"
	"github.com/fieldwatch/fieldwatch/internal/fields/pattern"
	"github.com/fieldwatch/fieldwatch/internal/records/history"
	"github.com/fieldwatch/fieldwatch/policies"
)

// methodAt is how the owner applies, by one record. Earlier releases did not log that, but only an Apply entry gave them a time.
func (o *object) methodAt(e *history.Event) policies.Method {
	mayUpdate := slices.Contains([]string{"helm", "argocd", "kudo"}, o.Policy)
	switch {
	case e.OwnerMethod != "":
		return e.OwnerMethod
	case mayUpdate && e.OwnerApplied().IsZero() && !e.IsFolded():
		return analysis.UnknownMethod
	default:
		return policies.ServerSide
	}
}

func (c *Case) method() policies.Method {
	return c.object.methodAt(&c.object.Events[c.object.lifeOf(c.latest()).last])
}

func (o *object) isBuiltIn() bool {
	return kinds.IsBuiltIn(schema.ParseGroupKind(o.Kind))
}

// neverDefaults are the paths of built-in kinds that the API server never fills in, and that a client-side apply resets whole.
var neverDefaults = []string{
	".data.*", ".binaryData.*", ".rules", ".subjects", "*ontainers[*].image", "*ontainers[*].args", "*ontainers[*].command",
	`*.env[name="*"].value`, ".spec.*template.*.resources.limits.*", ".spec.*template.*.resources.requests.*",
}

// holdShowsSending reports whether the owner's hold on a field shows that its next apply resets the field.
// An owner that writes by update also holds the server's defaults, which it never sends.
func (o *object) holdShowsSending(write *history.Step, path string) bool {
	// A default would be back at once, and a count's default is 1.
	isNoDefault := write.Field.Change == analysis.Removed || strings.HasPrefix(path, ".metadata.") ||
		(o.isBuiltIn() && (pattern.Any(neverDefaults, path) || (path == ".spec.replicas" && write.Old != nil && *write.Old != "1")))
	switch o.methodAt(write.Event) {
	case policies.ThreeWay:
		return isNoDefault
	case analysis.UnknownMethod:
		return isNoDefault && o.isBuiltIn()
	case policies.TwoWay:
		return isHelmsMarker(path)
	default:
		return true
	}
}

// isHelmsMarker picks the only fields that Helm sends even when its chart has not changed.
func isHelmsMarker(path string) bool {
	return path == ".metadata.labels.app.kubernetes.io/managed-by" || strings.HasPrefix(path, ".metadata.annotations.meta.helm.sh/release-")
}

// reach is what the owner undoes of this writer's changes, by the newest record that says.
func (c *Case) reach() policies.Reach {
	var recorded policies.Reach
	subresource := ""
	if c.Sighting != nil {
		recorded = c.Sighting.Entry.OwnerReverts
		subresource = c.Sighting.Entry.Subresource
	} else if c.Write != nil {
		recorded, subresource = c.Write.OwnerReverts, c.Write.Subresource
	}
	switch newest := c.object.Events[len(c.object.Events)-1].OwnerReverts; {
	case newest == policies.Nothing, newest == policies.UnknownReach:
		return newest
	case c.method() == policies.Replace && recorded == "":
		return policies.Content
	case recorded != "" && recorded != policies.Nothing && recorded != policies.UnknownReach:
		return recorded
	case c.object.policy != nil:
		return c.object.policy.Spec.Owner.Reverts.Reach(nil, nil, c.Manager, subresource)
	default:
		return policies.OwnFields
	}
}

func (c *Case) ownerLeavesObject() bool {
	return c.reach() == policies.Nothing || c.method() == policies.NoMethod
}

// replacesContent reports whether the owner removes whatever its manifest lacks outside metadata.
func (c *Case) replacesContent() bool {
	return c.reach() == policies.Content || c.reach() == policies.Everything
}

// kept says whether the owner keeps the field's live value, by the newest record that has the field.
func (c *Case) kept() analysis.Kept {
	switch {
	case c.isWholeObject():
		return ""
	case c.Sighting != nil && c.Sighting.Relation == history.Same:
		return c.Sighting.Field.Kept
	case c.Write != nil:
		return c.Write.Field.Kept
	default:
		return ""
	}
}
