package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/fieldwatch/fieldwatch/internal/manifest"
	"github.com/fieldwatch/fieldwatch/internal/rawjson"
	"github.com/fieldwatch/fieldwatch/internal/record"
	"github.com/fieldwatch/fieldwatch/internal/scan"
)

// ReadManifests fails on any fault, because a field that is missing from a manifest would pass for an addition.
func ReadManifests(paths []string, stdin io.Reader) (manifests []*unstructured.Unstructured, err error) {
	var faults []error
	var file string
	failed := func(name string, err error) { faults = append(faults, fmt.Errorf("--desired %s: %w", name, err)) }
	manifest.Files{Stdin: stdin, Opening: func(name string) { file = name }, Failed: failed}.Read(paths, func(json rawjson.Value) {
		object := &unstructured.Unstructured{}
		if object.UnmarshalJSON([]byte(json.Text)) != nil || object.GetName() == "" || object.GetAPIVersion() == "" {
			failed(file, fmt.Errorf("a %s lacks its apiVersion or its name", cmp.Or(json.Get("kind").Str(), "manifest")))
			return
		}
		manifests = append(manifests, object)
	})
	if len(faults) == 0 && len(manifests) == 0 {
		failed(strings.Join(paths, ", "), errors.New("it has no object"))
	}
	return manifests, errors.Join(faults...)
}

// wanted is a manifest, and where its object is served.
type wanted struct {
	manifest *unstructured.Unstructured
	resource schema.GroupVersionResource
}

func (s *clusterPlan) planDesired(ctx context.Context) error {
	all, err := s.locate()
	if err != nil {
		return err
	}
	targets := map[string][]string{}
	for key, w := range all {
		if kind := w.resource.GroupResource().String(); !slices.Contains(targets[key.namespace], kind) {
			targets[key.namespace] = append(targets[key.namespace], kind)
		}
	}
	for _, namespace := range slices.Sorted(maps.Keys(targets)) {
		options := s.Scan
		options.Namespace, options.Targets = namespace, slices.Sorted(slices.Values(targets[namespace]))
		if _, err := s.scan(ctx, options); err != nil {
			s.result.Gaps = append(s.result.Gaps, err.Error())
		}
	}
	for key, w := range all {
		if s.planOne(ctx, key, w.resource, w.manifest); s.survey.objects[key] != nil {
			s.result.Examined++
		}
	}
	switch {
	case len(all) == 0 && len(s.result.Plans) == 0:
		return errors.New("none of the manifests is of the kinds or names given")
	case s.result.Examined == 0:
		s.result.Notes = append(s.result.Notes, "None of the manifests' objects was found under a policy in force. Check -n, -l and --policy.")
	}
	return nil
}

// locate keeps the manifests that the targets name. One of a kind that is not served gets a plan that says so.
func (s *clusterPlan) locate() (map[objectKey]wanted, error) {
	client, err := discovery.NewDiscoveryClientForConfig(s.config)
	if err != nil {
		return nil, err
	}
	_, lists, err := client.ServerGroupsAndResources()
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return nil, fmt.Errorf("asking the cluster for its kinds: %w", err)
	}
	served := map[schema.GroupVersionKind]metav1.APIResource{}
	for _, list := range lists {
		for _, resource := range list.APIResources {
			if kind := schema.FromAPIVersionAndKind(list.GroupVersion, resource.Kind); !strings.Contains(resource.Name, "/") {
				resource.Group, resource.Version = kind.Group, kind.Version
				served[kind] = resource
			}
		}
	}
	all, isTarget := map[objectKey]wanted{}, scan.Selects(s.Scan.Targets, slices.Collect(maps.Values(served)))
	for _, object := range s.Desired {
		kind := object.GroupVersionKind()
		resource, isServed := served[kind]
		if !isServed && len(s.Scan.Targets) == 0 {
			plan := planFor(object)
			plan.Error = "the cluster does not serve this kind in " + object.GetAPIVersion()
			s.result.Plans = append(s.result.Plans, plan)
		}
		if !isServed || !isTarget(resource, object.GetName()) {
			continue
		}
		if object.SetNamespace(cmp.Or(object.GetNamespace(), s.DefaultNamespace)); !resource.Namespaced {
			object.SetNamespace("")
		}
		key := objectKey{kind.GroupKind(), object.GetNamespace(), object.GetName()}
		if earlier, found := all[key]; found && !reflect.DeepEqual(earlier.manifest, object) {
			return nil, fmt.Errorf("--desired has two different manifests for %s", record.ObjectName(key.Kind, key.namespace, key.name))
		}
		all[key] = wanted{object, kind.GroupVersion().WithResource(resource.Name)}
	}
	return all, nil
}
