package policies

import (
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func (c *checker) owner(path *field.Path, owner *Owner) {
	c.each(path.Child("managers"), owner.Managers, nameFaults)
	for i, more := range owner.ManagersOn {
		at := path.Child("managersOn").Index(i)
		if len(more.Managers) == 0 || len(more.Kinds) == 0 {
			c.add(field.Required(at, "give managers and kinds"))
		}
		c.each(at.Child("managers"), more.Managers, nameFaults)
		c.each(at.Child("kinds"), more.Kinds, kindFaults)
	}
	c.markers(path.Child("holdsMarker"), owner.HoldsMarker)
	c.each(path.Child("users"), owner.Users, nameFaults)
	c.reverts(path.Child("reverts"), &owner.Reverts)
	c.applies(path.Child("applies"), &owner.Applies)
	for i, governor := range owner.GovernedBy {
		if !slices.Contains(governors, governor) {
			c.add(field.NotSupported(path.Child("governedBy").Index(i), governor, governors))
		}
	}
	for i := range owner.Transient {
		c.fieldsOn(path.Child("transient").Index(i), &owner.Transient[i])
	}
	c.each(path.Child("frontEnd", "users"), owner.FrontEnd.Users, nameFaults)
}

func (c *checker) reverts(path *field.Path, reverts *Reverts) {
	c.each(path.Child("additionsOf"), reverts.AdditionsOf, nameFaults)
	c.markers(path.Child("noAdditionsOn"), reverts.NoAdditionsOn)
	c.markers(path.Child("nothingOn"), reverts.NothingOn)
	c.eachObjects(path.Child("perhapsNothingOn"), reverts.PerhapsNothingOn)
}

func (c *checker) applies(path *field.Path, applies *Applies) {
	if applies.Method != "" && !slices.Contains(Methods(), applies.Method) {
		c.add(field.NotSupported(path.Child("method"), applies.Method, Methods()))
	}
	c.markers(path.Child("adds"), applies.Adds)
	if applies.LastManifestIn != "" {
		c.value(path.Child("lastManifestIn"), applies.LastManifestIn, validation.IsQualifiedName)
	}
	c.each(path.Child("replacesAs"), applies.ReplacesAs, nameFaults)
	c.markers(path.Child("createsOnly"), applies.CreatesOnly)
	for i, keep := range applies.Keeps {
		at := path.Child("keeps").Index(i)
		c.fieldsOn(at, &keep.FieldsOn)
		if keep.When != "" && !slices.Contains(keepConditions, keep.When) {
			c.add(field.NotSupported(at.Child("when"), keep.When, keepConditions))
		}
	}
}

func (c *checker) fieldsOn(path *field.Path, fields *FieldsOn) {
	c.objects(path, &fields.Objects)
	if len(fields.Fields) == 0 {
		c.add(field.Required(path.Child("fields"), "give paths as records show them"))
	}
	c.each(path.Child("fields"), fields.Fields, pathFaults)
}

var switchPattern = regexp.MustCompile(`^\.spec(\.[^.*\[]+)+$`)

func (c *checker) pause(path *field.Path, pause *Pause) {
	c.markers(path, pause.Markers)
	c.each(path.Child("kinds"), pause.Kinds, kindFaults)
	c.markers(path.Child("onlyWith"), pause.OnlyWith)
	c.each(path.Child("suspendKinds"), pause.SuspendKinds, kindFaults)
	for i, s := range pause.Switches {
		at := path.Child("switches").Index(i)
		if len(s.Kinds) == 0 {
			c.add(field.Required(at.Child("kinds"), "give the kinds that the field pauses"))
		}
		c.each(at.Child("kinds"), s.Kinds, kindFaults)
		if !switchPattern.MatchString(s.Field) {
			c.add(field.Invalid(at.Child("field"), s.Field, "must lead from .spec through maps, without wildcards, as .spec.paused does"))
		}
	}
	c.eachObjects(path.Child("also"), pause.Also)
	c.markers(path.Child("appliesDespite"), pause.AppliesDespite)
}
