package analysis_test

import (
	"context"
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/policies"
)

// settings returns a ConfigMap of a Kyma module, as a client would read it.
func settings(data map[string]string, entries ...metav1.ManagedFieldsEntry) *corev1.ConfigMap {
	return &corev1.ConfigMap{Data: data, ObjectMeta: metav1.ObjectMeta{
		Namespace: "kyma-system", Name: "settings", ManagedFields: entries,
		Labels: map[string]string{"operator.kyma-project.io/managed-by": "kyma"},
	}}
}

func entry(manager string, operation metav1.ManagedFieldsOperationType, fields string) metav1.ManagedFieldsEntry {
	return metav1.ManagedFieldsEntry{Manager: manager, Operation: operation, APIVersion: "v1", FieldsV1: metav1.NewFieldsV1(fields)}
}

// A controller asks who else holds fields of an object that it has just read.
func ExampleInspect() {
	kyma, err := policies.Load("kyma")
	if err != nil {
		log.Fatal(err)
	}
	live := settings(map[string]string{"level": "info", "debug": "true"},
		entry("lifecycle-manager", metav1.ManagedFieldsOperationApply, `{"f:data":{"f:level":{}}}`),
		entry("kubectl-edit", metav1.ManagedFieldsOperationUpdate, `{"f:data":{"f:debug":{}}}`))

	inventory, err := analysis.Inspect(live, kyma[0])
	if err != nil || inventory == nil {
		log.Fatal("not inspected, or not managed: ", err)
	}
	for _, entry := range inventory.Entries {
		for _, field := range entry.Fields {
			fmt.Println(entry.Manager, "holds", field.Path, "of", inventory.Object.Kind, inventory.Object.Name)
		}
	}
	// Output: kubectl-edit holds .data.debug of ConfigMap settings
}

// An event handler asks what an update did.
func ExampleJudge() {
	kyma, err := policies.Load("kyma")
	if err != nil {
		log.Fatal(err)
	}
	before := settings(map[string]string{"level": "info", "port": "80"},
		entry("lifecycle-manager", metav1.ManagedFieldsOperationApply, `{"f:data":{"f:level":{},"f:port":{}}}`))
	after := settings(map[string]string{"level": "debug", "port": "80"},
		entry("lifecycle-manager", metav1.ManagedFieldsOperationApply, `{"f:data":{"f:port":{}}}`),
		entry("kubectl-edit", metav1.ManagedFieldsOperationUpdate, `{"f:data":{"f:level":{}}}`))

	findings, err := analysis.Judge(context.Background(), analysis.Write{Before: before, After: after}, kyma...)
	if err != nil {
		log.Fatal(err)
	}
	for _, finding := range findings {
		for _, field := range finding.Fields {
			fmt.Printf("%s: %s %s %s, %s from %v\n", finding.Event, finding.Manager, field.Change, field.Path, field.Overlap, field.Holders)
		}
	}
	// Output: unexpected-write: kubectl-edit modified .data.level, taken from [lifecycle-manager]
}

// A controller takes over what others wrote, so that its next apply reverts it.
func ExampleHandOver() {
	kyma, err := policies.Load("kyma")
	if err != nil {
		log.Fatal(err)
	}
	live := settings(map[string]string{"level": "info", "debug": "true"},
		entry("lifecycle-manager", metav1.ManagedFieldsOperationApply, `{"f:data":{"f:level":{}}}`),
		entry("kubectl-edit", metav1.ManagedFieldsOperationUpdate,
			`{"f:data":{"f:debug":{}},"f:metadata":{"f:finalizers":{"v:\"example.com/keep\"":{}}}}`))

	result, err := analysis.HandOver(live, kyma[0], analysis.HandOverOptions{To: "lifecycle-manager"})
	if err != nil || result == nil {
		log.Fatal("not handed over, or not managed: ", err)
	}
	// The controller now stores result.ManagedFields with an update, and applies as usual.
	for _, entry := range result.ManagedFields {
		fmt.Println(entry.Manager, entry.FieldsV1.GetRawString())
	}
	for _, field := range result.Left {
		fmt.Printf("left %s: %s\n", field.Path, field.Reason)
	}
	// Output:
	// lifecycle-manager {"f:data":{"f:debug":{},"f:level":{}}}
	// kubectl-edit {"f:metadata":{"f:finalizers":{"v:\"example.com/keep\"":{}}}}
	// left .metadata.finalizers[="example.com/keep"]: Another controller may depend on a finalizer or an owner reference.
}
