package main

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"

	"k8s.io/client-go/util/cert"

	"github.com/fieldwatch/fieldwatch/internal/fields/rawjson"
	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

// serial stands where each copy of a review gets a number of its own.
const serial = "n00000000"

// review is one that the real API server sent.
type review string

// copy makes no two alike: the number is in the UID, the object's name and the changed value.
func (r review) copy(n int) string {
	return strings.ReplaceAll(string(r), serial, fmt.Sprintf("n%08d", n))
}

// samples are the writes to a Deployment that are measured.
type samples struct {
	reapply, upgrade, setImage, setEnv review
}

func deployment(namespace string, variables int, image string) string {
	var env strings.Builder
	for i := range variables {
		fmt.Fprintf(&env, `{"name":"SETTING_%d","value":"value-%d"},`, i, i)
	}
	return fmt.Sprintf(`{"apiVersion":"apps/v1","kind":"Deployment",
"metadata":{"name":%q,"namespace":%q,"labels":{"operator.kyma-project.io/managed-by":"kyma"}},
"spec":{"replicas":1,"selector":{"matchLabels":{"app":"api"}},"template":{"metadata":{"labels":{"app":"api"}},
"spec":{"containers":[{"name":"app","image":%q,"env":[%s]}]}}}}`, serial, namespace, image, strings.TrimSuffix(env.String(), ","))
}

// capture returns the review of each write, as a webhook in the namespace gets it.
func (l *lab) capture(namespace string, writes ...func() error) ([]review, error) {
	var last atomic.Value
	recorder := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		uid := rawjson.Find(string(body), "request", "uid").Str()
		last.Store(review(strings.Replace(string(body), uid, serial+uid[len(serial):], 1)))
		fmt.Fprintf(w, `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{"uid":%q,"allowed":true}}`, uid)
	}))
	defer recorder.Close()
	ca, err := cert.EncodeCertificates(recorder.Certificate())
	if err != nil {
		return nil, err
	}
	err = cmp.Or(l.cluster.Admin.Apply("measure",
		fmt.Sprintf(recorderManifest, namespace, recorder.URL, base64.StdEncoding.EncodeToString(ca))),
		testcluster.Poll(func() (bool, error) {
			_, err := l.cluster.Admin.Kubectl("", "-n", namespace, "create", "configmap", "probe", "--dry-run=server")
			return last.Load() != nil, err
		}))
	var reviews []review
	for _, write := range writes {
		err = cmp.Or(err, write())
		if err != nil {
			return nil, err
		}
		reviews = append(reviews, last.Load().(review))
	}
	_, err = l.cluster.Admin.Kubectl("", "delete", "validatingwebhookconfiguration", "recorder")
	return reviews, err
}

const recorderManifest = `
apiVersion: v1
kind: Namespace
metadata: {name: %[1]s}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: recorder}
webhooks:
- name: recorder.example.com
  clientConfig: {url: %q, caBundle: %s}
  admissionReviewVersions: [v1]
  sideEffects: None
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
  rules: [{operations: ["*"], apiGroups: ["*"], apiVersions: ["*"], resources: ["*"]}]
`

func (l *lab) samples(variables int) (samples, error) {
	namespace := fmt.Sprint("env-", variables)
	apply := func(image string) func() error {
		return func() error {
			return l.cluster.Owner.Apply(testcluster.OwnerManager, deployment(namespace, variables, image))
		}
	}
	set := func(what, value string) func() error {
		return func() error {
			_, err := l.cluster.Dev.Kubectl("", "-n", namespace, "set", what, "deployment/"+serial, value)
			return err
		}
	}
	remove := func() error {
		_, err := l.cluster.Owner.Kubectl("", "-n", namespace, "delete", "deployment", serial)
		return err
	}
	reviews, err := l.capture(namespace, apply("api:1"), apply("api:1"), apply("api:"+serial),
		set("image", "app=hotfix:"+serial), set("env", "DEBUG="+serial), remove)
	if err != nil {
		return samples{}, err
	}
	return samples{reapply: reviews[1], upgrade: reviews[2], setImage: reviews[3], setEnv: reviews[4]}, nil
}

// manyKeys returns the review of a write that changes each of a ConfigMap's keys.
func (l *lab) manyKeys(keys int) (review, error) {
	namespace := fmt.Sprint("keys-", keys)
	apply := func(user *testcluster.User, manager, value string) func() error {
		var manifest strings.Builder
		fmt.Fprintf(&manifest, "apiVersion: v1\nkind: ConfigMap\n"+
			"metadata: {name: %s, namespace: %s, labels: {operator.kyma-project.io/managed-by: kyma}}\ndata:\n", serial, namespace)
		for i := range keys {
			fmt.Fprintf(&manifest, "  key-%05d: %s\n", i, value)
		}
		return func() error { return user.Apply(manager, manifest.String()) }
	}
	reviews, err := l.capture(namespace, apply(l.cluster.Owner, testcluster.OwnerManager, "old"), apply(l.cluster.Dev, "gitops", "new"))
	if err != nil {
		return "", err
	}
	return reviews[1], nil
}

// record saves the samples for the webhook package's Go benchmarks.
func (l *lab) record() error {
	s, err := l.samples(40)
	for name, sample := range map[string]review{"reapply": s.reapply, "upgrade": s.upgrade, "set-image": s.setImage, "set-env": s.setEnv} {
		if err == nil {
			err = os.WriteFile(testcluster.Root("webhook", "testdata", "benchmarks", name+".json"), []byte(sample), 0o644)
		}
	}
	return err
}
