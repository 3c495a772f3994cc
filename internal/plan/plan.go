// Package plan turns live objects into patches for a person to apply. Each request that it makes is a read or a dry run.
package plan

import (
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/internal/record"
)

// Manager is the field manager of the patches.
const Manager = "fieldwatch-plan"

// Drift is how a field stands to what the owner wants.
type Drift string

// The drifts. Without the owner's manifest, all but Shared are Unknown.
const (
	Overrides Drift = "overrides"
	Adds      Drift = "adds"
	Shared    Drift = "shared"
	Missing   Drift = "missing"
	Unknown   Drift = "unknown"
)

// Action is what the patch does with a field.
type Action string

// The actions.
const (
	HandOver Action = "hand-over"
	Remove   Action = "remove"
	Leave    Action = "leave"
)

// Plans is the JSON document.
type Plans struct {
	Schema int `json:"schema"`
	// ClusterID is empty if the user may not read it.
	ClusterID string `json:"clusterID,omitzero"`
	// Examined counts the managed objects, also those that need no plan.
	Examined int    `json:"examined"`
	Plans    []Plan `json:"plans"`
	// Gaps say what could not be read, and Notes why little was found.
	Gaps  []string `json:"gaps,omitempty"`
	Notes []string `json:"notes,omitempty"`
}

// Faults says what could not be read or planned for. A complete plan has none.
func (p *Plans) Faults() []string {
	faults := slices.Clone(p.Gaps)
	for i := range p.Plans {
		if plan := &p.Plans[i]; plan.Error != "" {
			faults = append(faults, "No plan for "+plan.objectName()+": "+plan.Error)
		}
	}
	return faults
}

// Plan is for one object.
type Plan struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitzero"`
	Name       string `json:"name"`
	UID        string `json:"uid,omitzero"`
	// RestartsPods is true when the patch, or the owner's next apply, changes the pod template.
	RestartsPods bool `json:"restartsPods"`
	// Paused is true when the owner will not apply until it is resumed.
	Paused bool    `json:"paused,omitzero"`
	Fields []Field `json:"fields"`
	// Patch has passed a dry run, and fails if the object has changed since.
	Patch []Operation `json:"patch,omitempty"`
	// Error says why there is no patch.
	Error string `json:"error,omitzero"`

	resource schema.GroupVersionResource
}

func (p *Plan) objectName() string { return record.ObjectName(p.Kind, p.Namespace, p.Name) }

// Field is what becomes of one manager's field. Path is empty for the whole object.
type Field struct {
	Path    string `json:"path"`
	Manager string `json:"manager,omitzero"`
	Drift   Drift  `json:"drift"`
	Action  Action `json:"action"`
	// Reason says why a field is left.
	Reason string `json:"reason,omitzero"`
	// NextApply is what the owner's next apply does, after the patch.
	NextApply string `json:"nextApply"`

	// whole is the outermost map around the field in which only this manager has a part, if there is one.
	whole string
}

// Operation is one of a JSON Patch.
type Operation struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value,omitzero"`
}

func operation(op, path string, value any) Operation {
	encoded, _ := json.Marshal(value) // It was decoded from JSON.
	return Operation{op, path, encoded}
}

func encode(patch []Operation) []byte {
	encoded, _ := json.Marshal(patch) // Its values are JSON already.
	return encoded
}
