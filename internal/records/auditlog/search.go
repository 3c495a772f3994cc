package auditlog

import (
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/records/history"
	"github.com/fieldwatch/fieldwatch/internal/records/logs"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
)

// Target is an object whose writers are looked for.
type Target struct {
	schema.GroupKind
	// Resource is the kind's plural. It is empty where no cluster could be asked for that.
	Resource             string
	Namespace, Name, UID string
	// Created is zero if unknown.
	Created          time.Time
	HasGeneratedName bool
}

// TargetOf keeps none of the object's JSON in memory.
func TargetOf(object *ownership.Object, resource string) Target {
	created, _ := time.Parse(time.RFC3339, object.Created) // A saved file may lack it.
	return Target{
		GroupKind:        schema.ParseGroupKind(strings.Clone(object.GroupKind())),
		Resource:         resource,
		Namespace:        strings.Clone(object.Namespace),
		Name:             strings.Clone(object.Name),
		UID:              strings.Clone(object.UID),
		Created:          created,
		HasGeneratedName: object.HasGeneratedName,
	}
}

// isOf reports whether a plural is the object's. A guess allows for the endings of pods, ingresses and policies.
func (o *Target) isOf(resource string) bool {
	if o.Resource != "" {
		return resource == o.Resource
	}
	kind := strings.ToLower(o.Kind)
	return slices.Contains([]string{kind, kind + "s", kind + "es", strings.TrimSuffix(kind, "y") + "ies"}, resource)
}

// EntryKey is an item of the object's managedFields.
type EntryKey struct {
	Manager     string
	Operation   metav1.ManagedFieldsOperationType
	Subresource string
	// Time is zero for an entry that has none.
	Time time.Time
}

// Search looks for the users of some entries. It keeps nothing of the events that concern none of them.
type Search struct {
	mu      sync.Mutex
	wanted  map[objectName][]*question
	summary Summary
}

type objectName struct{ group, namespace, name string }

// Summary says how far a log goes.
type Summary struct {
	logs.Result
	Events, Writes int
	First, Last    time.Time
	// Unsettled counts the entries whose users may not all be known, by the reason.
	Unsettled map[record.UsersGap]int
}

// hasLosses is true if an event that could not be read may have been a write.
func (s *Summary) hasLosses() bool {
	return len(s.Unread) > 0 || s.Lost().Skipped > 0
}

// Ask returns where Run will put the entry's users.
func (s *Search) Ask(object Target, entry EntryKey) *record.Attribution {
	if s.wanted == nil {
		s.wanted = map[objectName][]*question{}
	}
	name := objectName{group: object.Group, namespace: object.Namespace, name: object.Name}
	for _, asked := range s.wanted[name] {
		if asked.object == object && asked.entry == entry {
			return &asked.answer
		}
	}
	q := &question{object: object, entry: entry, actors: map[record.Actor]*activity{}}
	s.wanted[name] = append(s.wanted[name], q)
	return &q.answer
}

// Run reads files, folders and, for "-", stdin. The events may come in any order, and more than once.
func (s *Search) Run(paths []string, stdin io.Reader) Summary {
	s.summary.Result = logs.EachFile(paths, stdin, func(log io.Reader) (events int, skips logs.Skips, err error) {
		err = format.Find(log, &skips, func(e event) {
			events++
			s.add(&e)
		}, nil)
		return events, skips, err
	})
	s.summary.Unsettled = map[record.UsersGap]int{}
	for _, questions := range s.wanted {
		for _, q := range questions {
			q.settle(&s.summary)
			if !q.answer.UsersComplete {
				s.summary.Unsettled[q.answer.UsersGap]++
			}
		}
	}
	return s.summary
}

func (s *Search) add(e *event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.summary.Events++
	s.summary.First = history.Earlier(s.summary.First, e.received)
	s.summary.Last = history.Later(s.summary.Last, e.completed)
	if e.write == nil {
		return
	}
	s.summary.Writes++
	name := objectName{group: e.write.group, namespace: e.write.namespace, name: e.write.name}
	if e.write.group == "" && e.write.resource == "namespaces" {
		name.namespace = "" // The log gives a Namespace itself as its namespace.
	}
	for _, q := range s.wanted[name] {
		if q.object.isOf(e.write.resource) {
			q.add(e)
		}
	}
}
