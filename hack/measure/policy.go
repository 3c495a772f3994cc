package main

import (
	"cmp"
	"fmt"
	"time"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fieldwatch/fieldwatch/internal/testcluster"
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
	var millis []float64
	for n := range 20 {
		policy := fmt.Appendf(nil, `{"apiVersion":"fieldwatch.dev/v1alpha1","kind":"FieldPolicy","metadata":{"name":"measured"},"spec":{"managed":{"heldByOwner":true},"owner":{"managers":["m%d"]}}}`, n)
		start := time.Now()
		err := admin.Client.RESTClient().Patch(types.ApplyPatchType).AbsPath(path).Param("fieldManager", "measure").Body(policy).Do(l.ctx).Error()
		err = cmp.Or(err, testcluster.Poll(func() (bool, error) {
			stored, err := admin.Client.RESTClient().Get().AbsPath(path).DoRaw(l.ctx)
			return gjson.GetBytes(stored, "status.conditions.0.observedGeneration").Int() == int64(n+1), err
		}))
		if err != nil {
			return err
		}
		millis = append(millis, time.Since(start).Seconds()*1000)
	}
	fmt.Printf("20 changes in a row, each until its Ready condition: median %.0f ms, slowest %.0f ms\n", median(millis), percentile(millis, 0.99))
	return nil
}
