package main

import (
	"bytes"
	"cmp"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

// policyChange times a change up to its Ready condition, which is written after the change has taken effect.
func (l *lab) policyChange() error {
	admin := l.cluster.Admin
	_, err := admin.Kubectl("", "create", "-f", testcluster.Root("manifests", "chart", "crds"))
	err = cmp.Or(err, testcluster.Poll(func() (bool, error) {
		_, err := admin.Kubectl("", "get", "fieldpolicies,fieldpolicybindings")
		return err == nil, nil
	}))
	_, startErr := l.start(&testcluster.Server{}, "--kubeconfig="+admin.Kubeconfig)
	if err := cmp.Or(err, startErr); err != nil {
		return err
	}
	const path = "/apis/fieldwatch.dev/v1alpha1/fieldpolicies/measured"
	const manifest = `{"apiVersion":"fieldwatch.dev/v1alpha1","kind":"FieldPolicy","metadata":{"name":"measured"},` +
		`"spec":{"managed":{"heldByOwner":true},"owner":{"managers":["m%d"]}}}`
	var millis []float64
	for n := range 20 {
		policy := fmt.Appendf(nil, manifest, n)
		start := time.Now()
		apply := admin.Client.RESTClient().Patch(types.ApplyPatchType).AbsPath(path).Param("fieldManager", "measure")
		err := apply.Body(policy).Do(l.ctx).Error()
		err = cmp.Or(err, testcluster.Poll(func() (bool, error) {
			stored, err := admin.Client.RESTClient().Get().AbsPath(path).DoRaw(l.ctx)
			return bytes.Contains(stored, fmt.Appendf(nil, `"observedGeneration":%d,`, n+1)), err
		}))
		if err != nil {
			return err
		}
		millis = append(millis, time.Since(start).Seconds()*1000)
	}
	fmt.Printf("20 changes in a row, each until its Ready condition: median %.0f ms, slowest %.0f ms\n",
		median(millis), percentile(millis, 0.99))
	return cmp.Or(l.manyPolicies(0, 250), l.manyPolicies(250, 1000))
}

// manyPolicies adds policies, each with a binding, and times until all are Ready.
func (l *lab) manyPolicies(first, count int) error {
	const root = "/apis/fieldwatch.dev/v1alpha1/"
	client, start := l.cluster.Admin.Client.RESTClient(), time.Now()
	create := func(resource, kind string, n int, spec string) error {
		body := fmt.Appendf(nil, `{"apiVersion":"fieldwatch.dev/v1alpha1","kind":%q,"metadata":{"name":"p%d"},"spec":%s}`, kind, n, spec)
		return client.Post().AbsPath(root + resource).Body(body).Do(l.ctx).Error()
	}
	err := each(l.ctx, count, 4, func(n int) error {
		return cmp.Or(create("fieldpolicies", "FieldPolicy", first+n, `{"managed":{"labels":["a=b"]},"owner":{"managers":["m"]}}`),
			create("fieldpolicybindings", "FieldPolicyBinding", first+n, fmt.Sprintf(`{"policyName":"p%d"}`, first+n)))
	})
	err = cmp.Or(err, testcluster.Poll(func() (bool, error) {
		time.Sleep(time.Second) // Listing them all is work for the API server too.
		stored, err := client.Get().AbsPath(root + "fieldpolicybindings").DoRaw(l.ctx)
		return bytes.Count(stored, []byte(`"reason":"Bound"`)) == first+count, err
	}))
	fmt.Printf("%d more policies and as many bindings, until all are Ready: %.1f s\n", count, time.Since(start).Seconds())
	return err
}
