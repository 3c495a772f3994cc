// Package teststage plays the life of one object through Kubernetes' own field
// manager, and logs it as the webhook and the scan would. Run it in a synctest
// bubble: the field manager reads the clock.
package teststage

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
	"github.com/fieldwatch/fieldwatch/internal/testing/testfields"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Owner is the owner's user, and its manager name.
const Owner = "owner"

// Tree is the content of a spec.
type Tree = testfields.Tree

var kind = testfields.Kind{
	GroupKind: schema.GroupKind{Group: "apps", Kind: "Deployment"}, Versions: []string{"v1"},
	Properties: `
spec:
  type: object
  properties:
    a: &text {type: string}
    b: *text
    c: *text
    replicas: {type: integer}
    probe: {type: object, additionalProperties: *text}
    template:
      type: object
      properties:
        env:
          type: array
          x-kubernetes-list-type: map
          x-kubernetes-list-map-keys: [name]
          items: {type: object, properties: {name: *text, value: *text}}`,
}

// Server writes the objects of every stage.
var Server = sync.OnceValue(func() *testfields.Server { return testfields.NewServer(kind) })

// customServer writes a custom kind with a default, for the owners that do not apply server-side.
var customServer = sync.OnceValue(func() *testfields.Server {
	custom := kind
	custom.GroupKind = customKind.GroupKind()
	custom.Default = func(content Tree) {
		if spec, _ := content["spec"].(Tree); spec != nil && spec["a"] == nil {
			spec["a"] = "default"
		}
	}
	return testfields.NewServer(custom)
})

var customKind = schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Widget"}

// Stage is one object, its owner and its records. Its methods panic on a fault, which is the test's.
type Stage struct {
	Policy  *policies.FieldPolicy
	Cluster string
	// Config is the spec that the owner applies.
	Config Tree
	// Live is nil while the object does not exist.
	Live *unstructured.Unstructured
	// Records are the webhook's and the scans', in order.
	Records []*record.Record

	// Nameless leaves the manager's name out of each request, as most clients do.
	Nameless bool
	// OwnerUsers, if set, are those that the webhook has seen.
	OwnerUsers analysis.OwnerUsers

	serial int
	// lastSent is the last manifest of an owner that does not apply server-side.
	lastSent *unstructured.Unstructured
}

// New returns a stage on which the owner has applied a spec, server-side and with force.
func New(config Tree) *Stage {
	return NewWithMethod(config, "")
}

// NewWithMethod is New for an owner that has another method, and a custom kind.
func NewWithMethod(config Tree, method policies.Method) *Stage {
	s := &Stage{Cluster: "prod", Config: config, Policy: &policies.FieldPolicy{Spec: policies.FieldPolicySpec{
		Managed: policies.Managed{Markers: policies.Markers{Labels: []string{"managed"}}},
		Owner:   policies.Owner{Managers: []string{Owner}, Users: []string{Owner}},
		Pause:   policies.Pause{Markers: policies.Markers{Labels: []string{"paused"}}},
	}}}
	s.Policy.Name, s.Policy.Spec.Owner.Applies.Method = "team", method
	s.Reconcile()
	return s
}

// Attempt is a write that has been reviewed, and is not yet stored.
type Attempt struct {
	stage *Stage
	// After is nil for a delete.
	After *unstructured.Unstructured
	// Records are those of its review.
	Records []*record.Record
}

// Store lets the write land. One that changes nothing keeps the version.
func (a Attempt) Store() {
	s := a.stage
	if a.After != nil && (s.Live == nil || !reflect.DeepEqual(s.Live.Object, a.After.Object)) {
		a.After.SetResourceVersion(s.next())
	}
	s.Live = a.After
	time.Sleep(10 * time.Millisecond)
}

func (s *Stage) next() string {
	s.serial++
	return strconv.Itoa(s.serial)
}

// Manifest returns the object that an applier of a spec sends.
func Manifest(spec Tree) *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: Tree{"spec": runtime.DeepCopyJSON(spec)}}
	object.SetGroupVersionKind(kind.WithVersion("v1"))
	object.SetNamespace("shop")
	object.SetName("api")
	return object
}

func (s *Stage) isCustom() bool {
	return s.Policy.Spec.Owner.Applies.Method != ""
}

func (s *Stage) server() *testfields.Server {
	if s.isCustom() {
		return customServer()
	}
	return Server()
}

func (s *Stage) manifest(spec Tree, labels map[string]string) *unstructured.Unstructured {
	object := Manifest(spec)
	object.SetLabels(labels)
	if s.isCustom() {
		object.SetGroupVersionKind(customKind)
	}
	return object
}

var marker = map[string]string{"managed": "true"}

// Reconcile stores the owner's apply.
func (s *Stage) Reconcile() {
	s.OwnersApply().Store()
}

// OwnersApply carries out the owner's method.
func (s *Stage) OwnersApply() Attempt {
	const who = Owner + "/" + Owner
	if !s.isCustom() {
		return s.Create(who, s.Config)
	}
	intent := apply.Intent{Method: s.Policy.Spec.Owner.Applies.Method, Last: s.lastSent, Next: s.manifest(s.Config, marker)}
	s.lastSent = intent.Next
	if s.Live == nil {
		return s.review(who, testfields.Request{Object: intent.Next})
	}
	merger, err := apply.NewKind(customKind, s.server().Types)
	must(err)
	outcome, err := merger.CarryOut(s.Live, intent)
	must(cmp.Or(err, outcome.Refusal))
	return s.review(who, testfields.Request{Object: outcome.Object})
}

// Create is a forced apply that also sets the policy's marker. Each writer is given as "user/manager".
func (s *Stage) Create(who string, spec Tree) Attempt {
	return s.review(who, testfields.Request{Object: s.manifest(spec, marker), Apply: true, Force: true})
}

// Apply is a forced apply of a spec.
func (s *Stage) Apply(who string, spec Tree) Attempt {
	return s.review(who, testfields.Request{Object: s.manifest(spec, nil), Apply: true, Force: true})
}

// Scale sets .spec.replicas through the subresource, whose review has no manager's name.
func (s *Stage) Scale(who string, replicas int64) Attempt {
	user, manager, _ := strings.Cut(who, "/")
	object := s.Live.DeepCopy()
	from, _ := Get(object.Object, ".spec.replicas").(int64)
	Put(object.Object, ".spec.replicas", replicas)
	after, err := s.Preview(testfields.Request{Object: object, Manager: manager, Subresource: "scale"})
	must(err)
	scale := &analysis.Scale{Keys: []string{"spec", "replicas"}, From: from, To: replicas}
	return Attempt{
		stage:   s,
		After:   after,
		Records: s.judge(analysis.Write{Before: s.Live, After: s.Live, User: user, Subresource: "scale", Scale: scale}),
	}
}

// Edit is an update of the live object.
func (s *Stage) Edit(who string, edit func(*unstructured.Unstructured)) Attempt {
	object := s.Live.DeepCopy()
	edit(object)
	return s.review(who, testfields.Request{Object: object})
}

// HandOver is an edit of managedFields that gives the owner all that one manager holds.
func (s *Stage) HandOver(who, holder string) Attempt {
	return s.Edit(who, MergeIntoOwner(func(manager string) bool { return manager == holder }))
}

// Set is an update of one path, such as .spec.a. A nil value removes it.
func (s *Stage) Set(who, path string, value any) Attempt {
	return s.Edit(who, func(object *unstructured.Unstructured) { Put(object.Object, path, value) })
}

// Delete is a delete by a user.
func (s *Stage) Delete(user string) Attempt {
	return Attempt{stage: s, Records: s.judge(analysis.Write{Before: s.Live, User: user})}
}

// Preview returns what a write would store, and logs nothing.
func (s *Stage) Preview(request testfields.Request) (*unstructured.Unstructured, error) {
	after, err := s.server().Write(s.Live, request)
	if err == nil && s.Live == nil {
		after.SetUID(types.UID(s.Cluster + "-uid-" + s.next()))
	}
	return after, err
}

func (s *Stage) review(who string, request testfields.Request) Attempt {
	write := analysis.Write{}
	write.User, write.Manager, _ = strings.Cut(who, "/")
	request.Manager = write.Manager
	after, err := s.Preview(request)
	must(err)
	write.After = after
	if s.Live != nil {
		write.Before = s.Live
	}
	if s.Nameless && !request.Apply {
		write.Manager = ""
	}
	return Attempt{stage: s, After: after, Records: s.judge(write)}
}

func (s *Stage) judge(write analysis.Write) []*record.Record {
	write.Time = time.Now()
	write.OwnerUsers = s.OwnerUsers
	findings, err := analysis.Judge(context.Background(), write, s.Policy)
	must(err)
	request := record.Request{User: write.User, Subresource: write.Subresource, RequestUID: "request-" + s.next()}
	first := len(s.Records)
	for i := range findings {
		s.log(record.OfWrite(&findings[i], request))
	}
	time.Sleep(time.Millisecond)
	return slices.Clone(s.Records[first:])
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func (s *Stage) log(r *record.Record) {
	r.Time, r.Cluster = time.Now(), s.Cluster
	s.Records = append(s.Records, r)
}

// Scan scans the live object, if there is one.
func (s *Stage) Scan() { s.scan(s.Live, record.WholeCluster) }

// ScanCopy scans a copy that was saved to a file.
func (s *Stage) ScanCopy(saved *unstructured.Unstructured) { s.scan(saved, "files -") }

func (s *Stage) scan(object *unstructured.Unstructured, scope string) {
	id := fmt.Sprint(s.Cluster, "-scan-", s.next())
	totals := record.ScanTotals{Scope: scope, Policies: []string{s.Policy.Name}}
	if object != nil {
		inventory, err := analysis.Inspect(object, s.Policy)
		must(err)
		r := record.OfInventory(inventory)
		r.ScanID = id
		r.Saved = scope != record.WholeCluster
		totals.Managed = 1
		s.log(r)
	}
	summary := record.OfScan(totals)
	summary.ScanID = id
	s.log(summary)
	time.Sleep(10 * time.Millisecond)
}

// Log returns all the records as lines.
func (s *Stage) Log() string {
	var log strings.Builder
	for _, r := range s.Records {
		log.WriteString(r.Line())
	}
	return log.String()
}
