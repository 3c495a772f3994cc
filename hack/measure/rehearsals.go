package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

const workload = `---
apiVersion: apps/v1
kind: Deployment
metadata: {name: NAME}
spec:
  replicas: 1
  selector: {matchLabels: {app: NAME}}
  template:
    metadata: {labels: {app: NAME}}
    spec:
      containers:
      - name: app
        image: example.com/app:1
        env: [{name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}, {name: LEVEL, value: info}]
        ports: [{containerPort: 80}]
        readinessProbe: {httpGet: {port: 80}}
        resources: {limits: {cpu: 500m, memory: 128Mi}}
`

const companions = `---
{apiVersion: v1, kind: Service, metadata: {name: NAME}, spec: {clusterIP: None, selector: {app: NAME}, ports: [{port: 80}]}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: NAME}, data: {level: info, app.conf: "a = 1\nb = 2\n"}}
---
{apiVersion: v1, kind: Secret, metadata: {name: NAME}, stringData: {password: example}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: NAME}}
`

// writeChart repeats the templates under as many names.
func (l *lab) writeChart(templates string, copies int) (string, error) {
	var all strings.Builder
	for n := range copies {
		all.WriteString(strings.ReplaceAll(templates, "NAME", fmt.Sprint("app-", n)))
	}
	chart := filepath.Join(l.cluster.Dir, "chart")
	return chart, cmp.Or(
		os.MkdirAll(filepath.Join(chart, "templates"), 0o700),
		os.WriteFile(filepath.Join(chart, "templates", "all.yaml"), []byte(all.String()), 0o600),
		os.WriteFile(filepath.Join(chart, "Chart.yaml"), []byte("{apiVersion: v2, name: shop, version: 1.0.0}"), 0o600),
	)
}

func (l *lab) plan() error {
	chart, err := l.writeChart(workload, 1)
	if err != nil {
		return err
	}
	admin := l.cluster.Admin
	for _, serverSide := range []bool{true, false} {
		for _, variables := range []int{40, 400, 4000} {
			namespace := fmt.Sprintf("left-over-%t-%d", serverSide, variables)
			edit := []string{"-n", namespace, "set", "env", "deploy/app-0"}
			for n := range variables {
				edit = append(edit, fmt.Sprintf("V%d=x", n))
			}
			_, installErr := admin.Helm("helm", "install", "shop", chart, "-n",
				namespace, "--create-namespace", fmt.Sprint("--server-side=", serverSide))
			_, editErr := admin.Kubectl("", edit...)
			command := func() *exec.Cmd {
				return testcluster.Command(admin.Kubeconfig, l.cluster.Fieldwatch, "plan", "--additions", "-n", namespace)
			}
			name := fmt.Sprintf("plan, %d left-over variables, server-side %t", variables, serverSide)
			if err := cmp.Or(installErr, editErr, timed(name, command)); err != nil {
				return err
			}
		}
	}
	return nil
}

// revert undoes each revert, so that the next one has the same work.
func (l *lab) revert() error {
	const objects = 500
	chart, err := l.writeChart(workload, objects)
	if err != nil {
		return err
	}
	admin := l.cluster.Admin
	_, installErr := admin.Helm("helm", "install", "shop", chart, "-n", "reverted", "--create-namespace")
	_, editErr := admin.Kubectl("", "-n", "reverted", "set", "env", "deploy", "--all", "DEBUG=1", "LEVEL=debug")
	if err := cmp.Or(installErr, editErr); err != nil {
		return err
	}
	for _, flags := range []string{"", "--now"} {
		dir, err := os.MkdirTemp(l.cluster.Dir, "")
		shell := func(arguments string) func() *exec.Cmd {
			return func() *exec.Cmd {
				command := testcluster.Command(admin.Kubeconfig, "sh", "-c", `exec "$0" `+arguments, l.cluster.Fieldwatch)
				command.Dir = dir
				return command
			}
		}
		name := fmt.Sprintf("%d Deployments: ", objects)
		err = cmp.Or(err,
			timed(name+"plan "+flags, shell("plan --additions -n reverted "+flags)),
			timedRuns(1, name+"revert "+flags, shell("revert --additions -n reverted --yes "+flags)),
			timedRuns(1, name+"revert --undo", shell("revert --yes --undo fieldwatch-saved.*")))
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *lab) preview() error {
	const releases, workloads = 100, 4
	chart, chartErr := l.writeChart(workload+companions, workloads)
	helm, helmErr := testcluster.Tool("helm")
	if err := cmp.Or(chartErr, helmErr); err != nil {
		return err
	}
	admin := l.cluster.Admin
	err := each(l.ctx, releases, 2, func(n int) error {
		namespace := fmt.Sprint("shop-", n)
		_, err := admin.Helm("helm", "install", "shop", chart, "-n", namespace, "--create-namespace",
			fmt.Sprint("--server-side=", n%2 == 0))
		if err == nil && n%5 == 0 {
			_, err = admin.Kubectl("", "-n", namespace, "set", "image", "deploy/app-0", "app=example.com/app:hotfix")
		}
		return err
	})
	if err != nil {
		return err
	}
	fmt.Printf("%d releases of %d objects each, half of them client-side, and a fifth with a hotfix\n", releases, workloads*5)
	// kubectl diff exits with 1 for a difference, and with more for a failure.
	loop := fmt.Sprintf(`for n in $(seq 0 %d); do `+
		`"$0" get manifest shop -n shop-$n | "$1" diff -n shop-$n -f -; [ $? -le 1 ] || exit 1; done`, releases-1)
	return cmp.Or(
		timed("fieldwatch preview", func() *exec.Cmd { return testcluster.Command(admin.Kubeconfig, l.cluster.Fieldwatch, "preview") }),
		timedRuns(1, "helm get manifest | kubectl diff, for each", func() *exec.Cmd {
			return testcluster.Command(admin.Kubeconfig, "sh", "-c", loop, helm, l.cluster.KubectlPath())
		}),
	)
}
