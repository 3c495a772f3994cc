package analysis

import (
	"time"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/policies"
)

func identify(object *ownership.Object, spec *policies.FieldPolicySpec) Object {
	return Object{
		APIVersion: object.APIVersion, Kind: object.Kind, Namespace: object.Namespace, Name: object.Name,
		UID: object.UID, ResourceVersion: object.ResourceVersion, Component: spec.ComponentOf(object),
	}
}

func timeOf(entry ownership.ParsedEntry) time.Time {
	at, _ := time.Parse(time.RFC3339, entry.Time) // Some entries have none.
	return at.UTC()
}
