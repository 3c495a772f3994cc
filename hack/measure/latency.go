package main

import (
	"cmp"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fieldwatch/fieldwatch/internal/testcluster"
)

// latency makes the same writes in turn in a namespace that is opted in and in one that is not.
func (l *lab) latency() error {
	server, err := l.cluster.Serve("--owner-user="+testcluster.OwnerUser, "--repeat-window=0")
	if err != nil {
		return err
	}
	l.servers = append(l.servers, server)
	err = l.cluster.Admin.Apply("measure", "kind: Namespace\napiVersion: v1\nmetadata: {name: plain}\n---\n"+
		"kind: Namespace\napiVersion: v1\nmetadata: {name: watched, labels: {fieldwatch.dev/audit: enabled}}")
	if err != nil {
		return err
	}
	fmt.Printf("%-22s %28s %28s\n", "write (ms)", "median: without, with, added", "99th: without, with, added")
	err = cmp.Or(
		l.compareLatency("the owner's re-apply", func(namespace string, _ int) error {
			_, err := l.cluster.Owner.Client.AppsV1().Deployments(namespace).Patch(l.ctx, serial, types.ApplyPatchType,
				[]byte(deployment(namespace, 40, "api:1")), metav1.PatchOptions{FieldManager: testcluster.OwnerManager})
			return err
		}),
		l.compareLatency("a finding", func(namespace string, n int) error {
			_, err := l.cluster.Dev.Client.AppsV1().Deployments(namespace).Patch(l.ctx, serial, types.JSONPatchType,
				fmt.Appendf(nil, `[{"op":"replace","path":"/spec/template/spec/containers/0/image","value":"hotfix:%d"}]`, n), metav1.PatchOptions{})
			return err
		}))
	records, countErr := server.RecordsCounted()
	fmt.Printf("%d records\n", records)
	_, removeErr := l.cluster.Admin.Kubectl("", "delete", "validatingwebhookconfiguration", "fieldwatch")
	return cmp.Or(err, countErr, removeErr)
}

func (l *lab) compareLatency(name string, write func(namespace string, n int) error) error {
	const warmUp, count = 50, 1500
	millis := map[string][]float64{}
	for n := range warmUp + count {
		for _, namespace := range []string{"plain", "watched"} {
			start := time.Now()
			if err := write(namespace, n); err != nil {
				return err
			}
			millis[namespace] = append(millis[namespace], time.Since(start).Seconds()*1000)
		}
	}
	fmt.Printf("%-22s", name)
	for _, fraction := range []float64{0.5, 0.99} {
		without, with := percentile(millis["plain"][warmUp:], fraction), percentile(millis["watched"][warmUp:], fraction)
		fmt.Printf(" %14.2f %6.2f %+6.2f", without, with, with-without)
	}
	fmt.Println()
	return nil
}
