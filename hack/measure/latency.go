package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

const latencyRounds, writesPerRound, warmUpWrites = 20, 100, 5

// series is one kind of write, and what it has cost so far.
type series struct {
	name         string
	isRegistered bool
	write        func(n int) error
	// against is the same write where it is not watched.
	against *series

	millis           []float64
	cpuMillis, calls float64
}

// latency makes each kind of write in turns, under the chart's own registration and without any.
func (l *lab) latency() error {
	server, serverErr := l.start(&testcluster.Server{Sink: &lineCounter{}})
	namespacesErr := l.cluster.Admin.Apply("measure", "kind: Namespace\napiVersion: v1\nmetadata: {name: plain}\n---\n"+
		"kind: Namespace\napiVersion: v1\nmetadata: {name: watched, labels: {fieldwatch.dev/audit: enabled}}")
	if err := cmp.Or(serverErr, namespacesErr); err != nil {
		return err
	}
	reapply := &series{name: "a re-apply, unwatched", isRegistered: true, write: l.reapply(l.cluster.Owner, "plain")}
	edit := &series{name: "an edit, unwatched", isRegistered: true, write: l.edit("plain")}
	all := []*series{
		{name: "a re-apply, with no registration", write: l.reapply(l.cluster.Owner, "plain"), against: reapply},
		reapply,
		{name: "a re-apply by the owner's user", isRegistered: true, write: l.reapply(l.cluster.Owner, "watched"), against: reapply},
		{name: "a re-apply by a user that is not set", isRegistered: true, write: l.reapply(l.cluster.Admin, "watched"), against: reapply},
		edit,
		{name: "an edit that is a finding", isRegistered: true, write: l.edit("watched"), against: edit},
	}
	for range latencyRounds {
		if err := l.latencyRound(server, all); err != nil {
			return err
		}
	}
	fmt.Printf("%-38s %9s %6s %9s %18s %8s\n", "write", "median", "ratio", "99th", "API server's CPU", "reviews")
	for _, s := range all {
		count := float64(len(s.millis))
		ratio := median(s.millis) / median(cmp.Or(s.against, s).millis)
		fmt.Printf("%-38s %6.2f ms %6.2f %6.2f ms %15.2f ms %8.2f\n", s.name, median(s.millis),
			ratio, percentile(s.millis, 0.99), s.cpuMillis/count, s.calls/count)
	}
	return nil
}

func (l *lab) reapply(user *testcluster.User, namespace string) func(int) error {
	manifest := []byte(deployment(namespace, 40, "api:1"))
	options := metav1.PatchOptions{FieldManager: testcluster.OwnerManager, Force: new(true)}
	return func(int) error {
		_, err := user.Client.AppsV1().Deployments(namespace).Patch(l.ctx, serial, types.ApplyPatchType, manifest, options)
		return err
	}
}

func (l *lab) edit(namespace string) func(int) error {
	return func(n int) error {
		patch := fmt.Appendf(nil, `[{"op":"replace","path":"/spec/template/spec/containers/0/image","value":"hotfix:%d"}]`, n)
		deployments := l.cluster.Dev.Client.AppsV1().Deployments(namespace)
		_, err := deployments.Patch(l.ctx, serial, types.JSONPatchType, patch, metav1.PatchOptions{})
		return err
	}
}

// latencyRound takes the series without a registration first.
func (l *lab) latencyRound(server *testcluster.Server, all []*series) error {
	isRegistered := false
	for _, s := range all {
		if s.isRegistered && !isRegistered {
			isRegistered = true
			if err := l.cluster.RegisterChart(server, l.certificate, "--set=policy.ownerUsers={"+testcluster.OwnerUser+"}"); err != nil {
				return err
			}
		}
		if err := s.run(server); err != nil {
			return err
		}
	}
	_, err := l.cluster.Admin.Kubectl("", "delete", "validatingwebhookconfiguration", "fieldwatch")
	return err
}

// run warms up first, which also undoes the last round's edits.
func (s *series) run(server *testcluster.Server) error {
	for n := range warmUpWrites {
		if err := s.write(-1 - n); err != nil {
			return err
		}
	}
	callsBefore, callsErr := server.Metric("fieldwatch_reviews_total")
	cpuBefore, cpuErr := apiServerCPUMillis()
	if err := cmp.Or(callsErr, cpuErr); err != nil {
		return err
	}
	for n := range writesPerRound {
		start := time.Now()
		if err := s.write(n); err != nil {
			return err
		}
		s.millis = append(s.millis, time.Since(start).Seconds()*1000)
	}
	cpu, cpuErr := apiServerCPUMillis()
	calls, callsErr := server.Metric("fieldwatch_reviews_total")
	s.cpuMillis += cpu - cpuBefore
	s.calls += calls - callsBefore
	return cmp.Or(callsErr, cpuErr)
}

// apiServerCPUMillis finds the process among this one's children. The kernel counts its time in hundredths of a second.
func apiServerCPUMillis() (float64, error) {
	const nameAt, parentAt, userTimeAt, systemTimeAt = 1, 3, 13, 14
	files, _ := filepath.Glob("/proc/[0-9]*/stat") // The pattern is valid.
	for _, file := range files {
		stat, _ := os.ReadFile(file) // The process may have ended.
		fields := strings.Fields(string(stat))
		if len(fields) <= systemTimeAt || fields[nameAt] != "(kube-apiserver)" || fields[parentAt] != strconv.Itoa(os.Getpid()) {
			continue
		}
		user, userErr := strconv.ParseFloat(fields[userTimeAt], 64)
		system, systemErr := strconv.ParseFloat(fields[systemTimeAt], 64)
		return 10 * (user + system), cmp.Or(userErr, systemErr)
	}
	return 0, errors.New("the API server's process was not found")
}
