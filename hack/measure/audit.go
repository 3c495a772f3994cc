package main

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

// auditEvent is one at the Metadata level. It takes a number, a verb, an object's number and a time.
const auditEvent = `{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":"%036[1]d","stage":"ResponseComplete",` +
	`"requestURI":"/api/v1/namespaces/shop/configmaps/c%[3]d?fieldManager=editor","verb":"%[2]s",` +
	`"user":{"username":"system:serviceaccount:shop:controller","uid":"6f1c1d0e-8f55-4c55-9a41-0d6f5a1b2c3d",` +
	`"groups":["system:serviceaccounts","system:serviceaccounts:shop","system:authenticated"],` +
	`"extra":{"authentication.kubernetes.io/pod-name":["controller-7d9f8b6c5-x2x4z"]}},"sourceIPs":["192.0.2.1"],` +
	`"userAgent":"controller/v1.0.0 (linux/amd64) kubernetes/$Format",` +
	`"objectRef":{"resource":"configmaps","namespace":"shop","name":"c%[3]d","apiVersion":"v1"},` +
	`"responseStatus":{"metadata":{},"code":200},"requestReceivedTimestamp":"%[4]s","stageTimestamp":"%[4]s",` +
	`"annotations":{"authorization.k8s.io/decision":"allow",` +
	`"authorization.k8s.io/reason":"RBAC: allowed by RoleBinding \"controller/shop\" of Role \"controller\" ` +
	`to ServiceAccount \"controller/shop\""}}` + "\n"

const savedFinding = `{"apiVersion":"v1","kind":"ConfigMap",` +
	`"metadata":{"name":"c%d","namespace":"shop","creationTimestamp":"2026-03-01T00:00:00Z",` +
	`"labels":{"operator.kyma-project.io/managed-by":"kyma"},` +
	`"managedFields":[{"manager":"editor","operation":"Apply","fieldsV1":{"f:data":{"f:a":{}}}}]}}` + "\n"

// audit reads a gigabyte of events on 10,000 objects, of which a third are writes, for a scan with 1,000 findings.
func (l *lab) audit() error {
	log := filepath.Join(l.cluster.Dir, "audit.log")
	objects := filepath.Join(l.cluster.Dir, "objects.json")
	start := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	logErr := writeLines(log, 1e9, func(n int) string {
		at := start.Add(time.Duration(n) * 80 * time.Millisecond).Format("2006-01-02T15:04:05.000000Z")
		return fmt.Sprintf(auditEvent, n, []string{"get", "list", "patch"}[n%3], n%10_000, at)
	})
	objectsErr := writeLines(objects, 1000*len(savedFinding), func(n int) string { return fmt.Sprintf(savedFinding, n) })
	jq, jqErr := testcluster.Tool("jq")
	if err := cmp.Or(logErr, objectsErr, jqErr); err != nil {
		return err
	}
	return cmp.Or(
		timedRuns(1, "jq, selecting one object's events", func() *exec.Cmd {
			return exec.Command(jq, "-c", `select(.objectRef.name == "c1")`, log)
		}),
		timed("fieldwatch scan --audit-log", func() *exec.Cmd {
			return testcluster.Command("", l.cluster.Fieldwatch, "scan", "-f", objects, "--audit-log", log)
		}),
	)
}

// writeLines stops once it has written that many bytes.
func writeLines(path string, size int, line func(n int) string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	for n := 0; size > 0; n++ {
		text := line(n)
		size -= len(text)
		_, _ = out.WriteString(text) // Flush reports a failure.
	}
	return cmp.Or(out.Flush(), file.Close())
}
