package policies

import (
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var kindPattern = regexp.MustCompile(`^[A-Z*][A-Za-z0-9*-]*(\.[a-z0-9*.-]+)?$`)

// Validate returns every fault of the policy, each with its path.
func (p *FieldPolicy) Validate() field.ErrorList {
	var c checker
	c.header(p.TypeMeta, p.Name)
	spec, path := &p.Spec, field.NewPath("spec")

	hasPreset := spec.Extends != "" && spec.Extends != commonBase
	if hasPreset && !slices.Contains(Presets(), spec.Extends) {
		c.add(field.NotSupported(path.Child("extends"), spec.Extends, append(Presets(), commonBase)))
	}
	if !hasPreset && spec.Managed.isZero() && !spec.Managed.HeldByOwner && len(spec.Managed.HeldByOwnerOn) == 0 {
		c.add(field.Required(path.Child("managed"), "give labels, annotations or heldByOwner, or extend a preset"))
	}
	c.eachObjects(path.Child("managed", "heldByOwnerOn"), spec.Managed.HeldByOwnerOn)
	c.each(path.Child("managed", "exceptHeldBy"), spec.Managed.ExceptHeldBy, nameFaults)
	c.markers(path.Child("managed"), spec.Managed.Markers)
	c.markers(path.Child("managed", "except"), spec.Managed.Except)

	if !hasPreset && len(spec.Owner.Managers) == 0 {
		c.add(field.Required(path.Child("owner", "managers"), "give the owner's field manager names"))
	}
	c.owner(path.Child("owner"), &spec.Owner)

	for i := range spec.Allow {
		c.rule(path.Child("allow").Index(i), &spec.Allow[i])
	}
	c.each(path.Child("component", "annotations"), spec.Component.Annotations, componentKeyFaults)
	c.each(path.Child("component", "labels"), spec.Component.Labels, componentKeyFaults)
	c.pause(path.Child("pause"), &spec.Pause)
	c.each(path.Child("logValuesOf"), spec.LogValuesOf, pathFaults)
	return c.faults
}

// Validate returns every fault of the binding, each with its path.
func (b *FieldPolicyBinding) Validate() field.ErrorList {
	var c checker
	c.header(b.TypeMeta, b.Name)
	path := field.NewPath("spec")
	if b.Spec.PolicyName == "" {
		c.add(field.Required(path.Child("policyName"), "name a FieldPolicy"))
	}
	for i, action := range b.Spec.ValidationActions {
		if action != Audit && action != Warn {
			c.add(field.NotSupported(path.Child("validationActions").Index(i), action, []Action{Audit, Warn}))
		}
	}
	match := &b.Spec.MatchResources
	options := metavalidation.LabelSelectorValidationOptions{}
	c.add(metavalidation.ValidateLabelSelector(&match.NamespaceSelector, options, path.Child("matchResources", "namespaceSelector"))...)
	c.add(metavalidation.ValidateLabelSelector(&match.ObjectSelector, options, path.Child("matchResources", "objectSelector"))...)
	return c.faults
}

type checker struct {
	faults field.ErrorList
}

func (c *checker) add(faults ...*field.Error) {
	c.faults = append(c.faults, faults...)
}

func (c *checker) value(path *field.Path, value string, faultsOf func(string) []string) {
	if faults := faultsOf(value); len(faults) > 0 {
		c.add(field.Invalid(path, value, faults[0]))
	}
}

func (c *checker) each(path *field.Path, values []string, faultsOf func(string) []string) {
	for i, value := range values {
		c.value(path.Index(i), value, faultsOf)
	}
}

func (c *checker) header(meta metav1.TypeMeta, name string) {
	// A typed client leaves both keys empty. In a file, the kind is always there.
	if meta.APIVersion != apiVersion && meta != (metav1.TypeMeta{}) {
		c.add(field.NotSupported(field.NewPath("apiVersion"), meta.APIVersion, []string{apiVersion}))
	}
	if name == "" {
		c.add(field.Required(field.NewPath("metadata", "name"), ""))
		return
	}
	c.value(field.NewPath("metadata", "name"), name, validation.IsDNS1123Subdomain)
}

func (c *checker) markers(path *field.Path, markers Markers) {
	c.each(path.Child("labels"), markers.Labels, func(marker string) []string {
		key, value, _ := strings.Cut(withoutWildcards(marker), "=")
		return append(validation.IsQualifiedName(key), validation.IsValidLabelValue(value)...)
	})
	c.each(path.Child("annotations"), markers.Annotations, func(marker string) []string {
		key, _, _ := strings.Cut(withoutWildcards(marker), "=")
		return validation.IsQualifiedName(strings.ToLower(key))
	})
}

func (c *checker) objects(path *field.Path, objects *Objects) {
	c.markers(path, objects.Markers)
	c.each(path.Child("kinds"), objects.Kinds, kindFaults)
	c.each(path.Child("managers"), objects.Managers, nameFaults)
	c.markers(path.Child("except"), objects.Except)
	c.each(path.Child("exceptKinds"), objects.ExceptKinds, kindFaults)
}

func (c *checker) eachObjects(path *field.Path, list []Objects) {
	for i := range list {
		c.objects(path.Index(i), &list[i])
	}
}

func (c *checker) rule(path *field.Path, rule *Rule) {
	if rule.isEmpty() {
		c.add(field.Required(path, "an empty rule would allow everything; "+
			"give managers, users, groups, kinds, namespaces, names or fields"))
	}
	c.each(path.Child("managers"), rule.Managers, nameFaults)
	c.each(path.Child("users"), rule.Users, nameFaults)
	c.each(path.Child("groups"), rule.Groups, nameFaults)
	c.each(path.Child("kinds"), rule.Kinds, kindFaults)
	c.each(path.Child("namespaces"), rule.Namespaces, nameFaults)
	c.each(path.Child("names"), rule.Names, nameFaults)
	c.each(path.Child("fields"), rule.Fields, pathFaults)
}

func pathFaults(path string) []string {
	return faultUnless(len(path) > 1 && path[0] == '.', "must be a path as records show it, such as .spec.replicas")
}

func withoutWildcards(pattern string) string {
	return strings.ReplaceAll(pattern, "*", "x")
}

func nameFaults(name string) []string {
	return faultUnless(strings.TrimSpace(name) != "", "must not be blank")
}

func kindFaults(kind string) []string {
	return faultUnless(kindPattern.MatchString(kind), "must be Kind.group, such as Deployment.apps, or a core kind, such as ConfigMap")
}

func componentKeyFaults(key string) []string {
	return append(validation.IsQualifiedName(strings.ToLower(key)),
		faultUnless(!strings.Contains(key, "last-applied"), "may hold a Secret's values, and would be logged")...)
}

func faultUnless(ok bool, fault string) []string {
	if ok {
		return nil
	}
	return []string{fault}
}
