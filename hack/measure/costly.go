package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

// costly measures legal input that is built to cost as much as it can.
func (l *lab) costly() error {
	return cmp.Or(l.longKey(), l.longRule(), l.largeAnnotations(), l.largeDump())
}

func repeated(count int, format string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ",")
}

func (l *lab) longKey() error {
	key := strings.Repeat("k", 20_000)
	const object = `{"apiVersion":"example.com/v1","kind":"Widget",` +
		`"metadata":{"name":"a","labels":{"operator.kyma-project.io/managed-by":"kyma"},"managedFields":[%s]},"spec":{%s}}`
	const owner = `{"manager":"lifecycle-manager","operation":"Apply","apiVersion":"example.com/v1","fieldsV1":{"f:metadata":{}}}`
	entry := fmt.Sprintf(`,{"manager":"dev","operation":"Update","apiVersion":"example.com/v1","fieldsV1":{"f:spec":{"f:%s":{%s}}}}`,
		key, repeated(20_000, `"f:%d":{}`))
	body := fmt.Sprintf(`{"request":{"uid":"1","operation":"UPDATE","userInfo":{"username":"dev"},`+
		`"oldObject":`+object+`,"object":`+object+`}}`,
		owner, "", owner+entry, fmt.Sprintf(`%q:{%s}`, key, repeated(20_000, `"%d":1`)))
	server, err := l.start(&testcluster.Server{Sink: &lineCounter{}})
	if err != nil {
		return err
	}
	micros, err := l.microsPerReview(server, review(body), 20, 1)
	fmt.Printf("20,000 leaves under one 20 kB key: %.0f ms a review, peak resident memory %.0f MB\n", micros/1000, peakMB(server.PID()))
	return cmp.Or(err, requireAllJudged(server))
}

const longPolicy = `{"apiVersion":"fieldwatch.dev/v1alpha1","kind":"FieldPolicy","metadata":{"name":"long"},
"spec":{"managed":{"heldByOwner":true},"owner":{"managers":[%q]},"allow":[{"fields":[%s]}]}}`

func (l *lab) longRule() error {
	sample, err := l.manyKeys(10_001)
	for _, fields := range []int{1, 20_000} {
		file := filepath.Join(l.cluster.Dir, "policy.json")
		policy := fmt.Appendf(nil, longPolicy, testcluster.OwnerManager, repeated(fields, `".data.other-%d"`))
		err = cmp.Or(err, os.WriteFile(file, policy, 0o600))
		server, startErr := l.start(&testcluster.Server{Sink: &lineCounter{}}, "--policy="+file)
		err = cmp.Or(err, startErr)
		if err != nil {
			return err
		}
		var micros float64
		micros, err = l.microsPerReview(server, sample, 50, 1)
		fmt.Printf("10,000 keys under a rule with %d fields: %.0f ms a review\n", fields, micros/1000)
	}
	return err
}

func (l *lab) largeAnnotations() error {
	admin := l.cluster.Admin
	_, err := admin.Kubectl("", "create", "namespace", "annotated")
	err = cmp.Or(err, each(l.ctx, 500, 4, func(n int) error {
		meta := metav1.ObjectMeta{
			Name:        fmt.Sprint("c", n),
			Annotations: map[string]string{"a": strings.Repeat("x", 200_000)},
			Labels:      map[string]string{"operator.kyma-project.io/managed-by": "kyma"},
		}
		_, err := admin.Client.CoreV1().ConfigMaps("annotated").Create(l.ctx, &corev1.ConfigMap{ObjectMeta: meta}, metav1.CreateOptions{})
		return err
	}))
	err = cmp.Or(err, timed("scan of 500 ConfigMaps with 200 kB annotations", func() *exec.Cmd {
		return testcluster.Command(admin.Kubeconfig, l.cluster.Fieldwatch, "scan", "-n", "annotated", "cm")
	}))
	return cmp.Or(err, admin.Client.CoreV1().ConfigMaps("annotated").DeleteCollection(l.ctx, metav1.DeleteOptions{}, metav1.ListOptions{}))
}

// largeDump has nothing but metadata, all of which a scan has to keep.
func (l *lab) largeDump() error {
	item := `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"c%d","labels":{"operator.kyma-project.io/managed-by":"kyma"},` +
		`"managedFields":[{"manager":"lifecycle-manager","operation":"Apply",` +
		`"fieldsV1":{"f:data":{` + repeated(100, `"f:key-%d":{}`) + `}}}]}}`
	file := filepath.Join(l.cluster.Dir, "dump.json")
	err := os.WriteFile(file, []byte(`{"kind":"List","items":[`+repeated(85<<20/len(item), item)+`]}`), 0o600)
	return cmp.Or(err, timed("scan -f of 85 MiB of JSON", func() *exec.Cmd {
		return testcluster.Command("", l.cluster.Fieldwatch, "scan", "-f", file)
	}))
}
