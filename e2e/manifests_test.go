package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
)

const kymaMarker = "operator.kyma-project.io/managed-by=kyma"

// manifest takes labels as key=value.
func manifest(apiVersion, kind, namespace, name string, labels []string, body string) string {
	byKey := map[string]string{}
	for _, label := range labels {
		key, value, _ := strings.Cut(label, "=")
		byKey[key] = value
	}
	encoded, _ := json.Marshal(byKey)
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata:\n  name: %s\n  namespace: %q\n  labels: %s\n%s\n",
		apiVersion, kind, name, namespace, encoded, body)
}

func managed(apiVersion, kind, namespace, body string, labels ...string) string {
	return manifest(apiVersion, kind, namespace, "app", append(labels, kymaMarker), body)
}

func configMap(namespace string, labels ...string) string {
	return managed("v1", "ConfigMap", namespace, `data: {a: "1", b: "2"}`, labels...)
}

func deployment(namespace string, labels ...string) string {
	return managed("apps/v1", "Deployment", namespace, `spec:
  replicas: 1
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app, operator.kyma-project.io/managed-by: kyma}}
    spec:
      containers:
      - {name: app, image: "example.com/app:1", args: [a, b], ports: [{containerPort: 80}],
         resources: {limits: {cpu: "1", memory: 1Gi}}}`, labels...)
}

func widget(namespace string, labels ...string) string {
	return managed("example.com/v1", "Widget", namespace, `spec: {size: 1, tags: [a], routes: [{host: "a<b>", target: x}]}`, labels...)
}
