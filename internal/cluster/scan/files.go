package scan

import (
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/internal/fields/kinds"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/rawjson"
	"github.com/fieldwatch/fieldwatch/internal/input/manifest"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
	"github.com/fieldwatch/fieldwatch/policies/cluster"
)

var errUntracked = errors.New("no object has managedFields; kubectl leaves them out unless it is given --show-managed-fields")

type fileScan struct {
	*scan
	copies map[kind][]*savedCopy
	// newest has the latest copy of each object.
	newest                map[string]*savedCopy
	tracked, hasNamespace bool
}

// savedCopy is one copy of an object. It stays text, which is the smallest
// form, until all the files are read and the policies among them are known.
type savedCopy struct {
	identity string
	version  uint64
	tracked  bool
	json     string
}

// Files scans what `kubectl get --show-managed-fields` saved. A path is a file, a folder, or "-" for stdin.
func Files(paths []string, stdin io.Reader, options Options) (*Result, error) {
	s := fileScan{
		scan:   newScan(options, "files "+strings.Join(paths, " ")),
		copies: map[kind][]*savedCopy{},
		newest: map[string]*savedCopy{},
	}
	manifest.Files{Stdin: stdin, Opening: func(name string) { s.Progress(name, len(s.newest)) }, Failed: s.unreadable}.Read(paths, s.keep)
	if len(s.newest) > 0 && !s.tracked {
		return nil, errUntracked
	}
	s.result.Saved, s.result.ClusterID = true, s.clusterID()
	s.loadBindings()
	if s.Namespace != "" && !s.hasNamespace {
		return nil, fmt.Errorf("the files have nothing in the namespace %q", s.Namespace)
	}
	for _, target := range s.choose(s.targets(), "in the files") {
		s.scanTarget(target)
	}
	return s.finish()
}

func (s *fileScan) keep(json rawjson.Value) {
	object, err := ownership.Parse(json)
	if err != nil {
		metadata := json.Get("metadata")
		s.unreadable(record.ObjectName(json.Get("kind").Str(), metadata.Get("namespace").Str(), metadata.Get("name").Str()), err)
		return
	}
	saved := &savedCopy{identity: strings.Clone(identityOf(object)), tracked: object.Tracked(), json: json.Text}
	saved.version, _ = strconv.ParseUint(object.ResourceVersion, 10, 64) // Without one, no copy is newer than another.
	if !isPolicyOrBinding(object) {
		saved.json = `{"metadata":` + json.Get("metadata").Text + `,"spec":` + switchesIn(json.Get("spec")) + `}`
	}
	k := kind{
		GroupVersionKind: schema.FromAPIVersionAndKind(strings.Clone(object.APIVersion), strings.Clone(object.Kind)),
		namespaced:       object.Namespace != "",
	}
	s.copies[k] = append(s.copies[k], saved)
	s.tracked = s.tracked || saved.tracked
	s.hasNamespace = s.hasNamespace || object.Namespace == s.Namespace || (k == namespaces.kind() && object.Name == s.Namespace)
	if newest := s.newest[saved.identity]; newest == nil || saved.supersedes(newest) {
		s.newest[saved.identity] = saved
	}
}

// switchesIn cuts a map down to its true-or-false fields, any of which a policy may take for a pause.
func switchesIn(members rawjson.Value) string {
	var kept []string
	for key, value := range members.Pairs() {
		switch {
		case value.Text == "true", value.Text == "false":
			kept = append(kept, key.Text+":"+value.Text)
		case value.IsMap():
			kept = append(kept, key.Text+":"+switchesIn(value))
		}
	}
	return "{" + strings.Join(kept, ",") + "}"
}

func isPolicyOrBinding(object *ownership.Object) bool {
	return strings.HasPrefix(object.APIVersion, "fieldwatch.dev/")
}

// supersedes also prefers a copy that was saved with its managedFields.
func (c *savedCopy) supersedes(other *savedCopy) bool {
	if c.version == other.version {
		return c.tracked && !other.tracked
	}
	return other.version != 0 && c.version > other.version
}

// current yields the objects of a kind, less the outdated copies.
func (s *fileScan) current(k kind) func(yield func(*savedCopy, *ownership.Object) bool) {
	return func(yield func(*savedCopy, *ownership.Object) bool) {
		for _, saved := range s.copies[k] {
			if s.newest[saved.identity].supersedes(saved) {
				continue
			}
			// It has been through both of these before.
			json, _ := rawjson.Index(saved.json)
			object, _ := ownership.Parse(json)
			object.APIVersion, object.Kind = k.ToAPIVersionAndKind()
			if !yield(saved, object) {
				return
			}
		}
	}
}

// clusterID is empty unless the files have the kube-system Namespace of exactly one cluster.
func (s *fileScan) clusterID() (id string) {
	for _, namespace := range s.current(namespaces.kind()) {
		switch {
		case namespace.Name != metav1.NamespaceSystem || namespace.UID == id:
		case id == "":
			id = namespace.UID
		default:
			return ""
		}
	}
	return id
}

func (s *fileScan) loadBindings() {
	var stored []*unstructured.Unstructured
	for k := range s.copies {
		if k.Group != "fieldwatch.dev" && k.GroupKind().String() != "Namespace" {
			continue
		}
		for saved, object := range s.current(k) {
			if whole := new(unstructured.Unstructured); !isPolicyOrBinding(object) {
				s.addNamespace(object)
			} else if whole.UnmarshalJSON([]byte(saved.json)) == nil {
				stored = append(stored, whole)
			}
		}
	}
	s.bind(cluster.Decode(stored))
}

func (s *fileScan) targets() []target {
	var targets []target
	for k := range s.copies {
		t := target{APIResource: kinds.Guess(k.GroupVersionKind)}
		t.Namespaced = k.namespaced
		if !isMetrics(k.Group) {
			targets = append(targets, t)
		}
	}
	slices.SortFunc(targets, compareTargets)
	return targets
}

var copySeed = maphash.MakeSeed()

func (s *fileScan) scanTarget(t target) {
	found := t.only == ""
	for saved, object := range s.current(t.kind()) {
		if s.selects(t, object) {
			found = true
			// Where no version tells which copy is newer, each is judged, so that none can hide another.
			s.add(object, schema.GroupVersionResource{},
				saved.identity+"@"+cmp.Or(object.ResourceVersion, strconv.FormatUint(maphash.String(copySeed, saved.json), 36)))
		}
	}
	if !found {
		s.unreadable(t.String(), errNoSuchObject)
	}
}

func (s *fileScan) selects(t target, object *ownership.Object) bool {
	named := t.only == "" || t.only == object.Name
	inNamespace := s.Namespace == "" || !t.Namespaced || s.Namespace == object.Namespace
	return named && inNamespace && s.Selector.Matches(labels.Set(object.Labels))
}
