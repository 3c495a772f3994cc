package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/features"
	featuretesting "k8s.io/client-go/features/testing"
	metadatafake "k8s.io/client-go/metadata/fake"
	clienttesting "k8s.io/client-go/testing"
	"sigs.k8s.io/yaml"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/policies"
)

// fixture is a running watcher, on an API server that can fail.
type fixture struct {
	*Watcher
	client *dynamicfake.FakeDynamicClient

	mu      sync.Mutex
	failure error
	watches []watch.Interface
}

func stored(t *testing.T, kind, name, spec string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	const manifest = "{apiVersion: fieldwatch.dev/v1alpha1, kind: %s, metadata: {name: %s, uid: %[1]s-%[2]s}, spec: %s}"
	require.NoError(t, yaml.Unmarshal(fmt.Appendf(nil, manifest, kind, name, spec), object))
	return object
}

func bound(t *testing.T) []runtime.Object {
	const name = "team"
	return []runtime.Object{
		stored(t, "FieldPolicy", name, "{managed: {heldByOwner: true}, owner: {managers: [a]}}"),
		stored(t, "FieldPolicyBinding", name, "{policyName: "+name+"}"),
	}
}

func start(t *testing.T, objects ...runtime.Object) *fixture {
	// The fake clients cannot start a watch with all objects.
	featuretesting.SetFeatureDuringTest(t, features.WatchListClient, false)
	lists := map[schema.GroupVersionResource]string{policyResource: "FieldPolicyList", bindingResource: "FieldPolicyBindingList"}
	f := &fixture{client: dynamicfake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), lists, objects...)}
	f.client.PrependReactor("list", "*", func(clienttesting.Action) (bool, runtime.Object, error) {
		f.mu.Lock()
		defer f.mu.Unlock()
		return f.failure != nil, nil, f.failure
	})
	f.client.PrependWatchReactor("*", func(action clienttesting.Action) (bool, watch.Interface, error) {
		f.mu.Lock()
		defer f.mu.Unlock()
		if f.failure != nil {
			return true, nil, f.failure
		}
		events, err := f.client.Tracker().Watch(action.GetResource(), "")
		f.watches = append(f.watches, events)
		return true, events, err
	})
	fallback := &policies.FieldPolicy{ObjectMeta: metav1.ObjectMeta{Name: "fallback"}}
	var err error
	f.Watcher, err = newWatcher(f.client, metadatafake.NewSimpleMetadataClient(metadatafake.NewTestScheme()),
		policies.NewSet(fallback), logr.Discard())
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	go f.Run(ctx)
	t.Cleanup(func() { cancel(); settle() })
	settle()
	return f
}

// settle lets every retry run, on the bubble's clock.
func settle() {
	time.Sleep(5 * time.Minute)
	synctest.Wait()
}

// restart breaks the watches without an event, and then answers every request with failure.
func (f *fixture) restart(failure error) {
	f.mu.Lock()
	f.failure = failure
	for _, events := range f.watches {
		events.Stop()
	}
	f.mu.Unlock()
	settle()
}

func (f *fixture) inForce() (names []string) {
	for _, bound := range f.Policies().For(nil, &ownership.Object{}) {
		names = append(names, bound.Policy.Name)
	}
	return names
}

func TestPoliciesGoWithTheirDefinitionEvenUnseen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := start(t, bound(t)...)
		require.Equal(t, []string{"team"}, f.inForce())

		f.restart(apierrors.NewNotFound(policyResource.GroupResource(), ""))
		assert.Equal(t, []string{"fallback"}, f.inForce())
		assert.NoError(t, f.Err(), "running without the CRDs is no fault")

		f.restart(nil)
		assert.Equal(t, []string{"team"}, f.inForce())
	})
}

func TestUnreadablePoliciesStayInForceAndAreReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := start(t, bound(t)...)
		require.NoError(t, f.Err())

		f.restart(apierrors.NewForbidden(policyResource.GroupResource(), "", errors.New("no role")))
		assert.Equal(t, []string{"team"}, f.inForce())
		assert.ErrorContains(t, f.Err(), "no role")

		f.restart(nil)
		assert.NoError(t, f.Err())
	})
}

func TestARequestThatHangsIsReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var f feed
		f.ask()
		require.NoError(t, f.err())
		settle()
		assert.ErrorIs(t, f.err(), errNoAnswer)
	})
}

func TestEachStatusIsWrittenOnceAndRebuildsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := start(t, append(bound(t),
			stored(t, "FieldPolicy", "misshapen", "{owner: text}"),
			stored(t, "FieldPolicyBinding", "misshapen", "{policyName: misshapen}"),
			stored(t, "FieldPolicyBinding", "dangling", "{policyName: missing}"))...)
		file, err := Read(t.Context(), f.client)
		require.NoError(t, err)
		var reasons []string
		for _, policy := range file.Policies {
			reasons = append(reasons, policy.Name+" "+policy.Status.Conditions[0].Reason)
		}
		for _, binding := range file.Bindings {
			reasons = append(reasons, binding.Name+" "+binding.Status.Conditions[0].Reason)
		}
		assert.ElementsMatch(t,
			[]string{"team Valid", "misshapen Invalid", "team Bound", "misshapen PolicyInvalid", "dangling PolicyNotFound"}, reasons)

		set, patches := f.Policies(), 0
		for _, action := range f.client.Actions() {
			patches += map[string]int{"patch": 1}[action.GetVerb()]
		}
		assert.Equal(t, len(reasons), patches)
		_, err = f.client.Resource(policyResource).Update(t.Context(), bound(t)[0].(*unstructured.Unstructured), metav1.UpdateOptions{})
		require.NoError(t, err)
		settle()
		assert.Same(t, set, f.Policies())
	})
}

func TestAPolicyWithoutABindingSaysThatItHasNoEffect(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := start(t, append(bound(t), stored(t, "FieldPolicy", "idle", "{extends: helm}"))...)
		file, err := Read(t.Context(), f.client)
		require.NoError(t, err)
		var reasons []string
		for _, policy := range file.Policies {
			reasons = append(reasons, policy.Name+" "+policy.Status.Conditions[1].Reason)
		}
		assert.ElementsMatch(t, []string{"team Bound", "idle NoBinding"}, reasons)
	})
}
