// Command outsider uses the public API from a module of its own, where Go allows it no internal package.
package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/policies"
	"github.com/fieldwatch/fieldwatch/webhook"
)

const stored = `
apiVersion: fieldwatch.dev/v1alpha1
kind: FieldPolicy
metadata: {name: shop}
spec: {managed: {labels: [shop]}, owner: {managers: [operator]}}
---
apiVersion: fieldwatch.dev/v1alpha1
kind: FieldPolicyBinding
metadata: {name: shop}
spec: {policyName: shop, matchResources: {objectSelector: {matchLabels: {shop: "1"}}}}
`

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// main takes an address and a folder with a certificate.
func main() {
	set := policies.NewSet().With(must(policies.Read(strings.NewReader(stored))), nil)
	judgeACreate(set)
	serve(set, os.Args[1], os.Args[2])
}

func judgeACreate(set *policies.Set) {
	var before *corev1.ConfigMap
	after := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "n", Name: "a", Labels: map[string]string{"shop": "1"}}}
	for _, bound := range must(set.Match(before, after)) {
		write := analysis.Write{Before: before, After: after, User: "dev"}
		for _, finding := range must(analysis.Judge(context.Background(), write, bound.Policy)) {
			fmt.Fprintln(os.Stderr, finding.Policy.Name, finding.Event, finding.Operation)
		}
	}
}

func serve(set *policies.Set, address, certDir string) {
	certificate := must(tls.LoadX509KeyPair(filepath.Join(certDir, "tls.crt"), filepath.Join(certDir, "tls.key")))
	records := webhook.NewLog(os.Stdout, webhook.LogOptions{Cluster: "outside"})
	server := must(webhook.NewServer(webhook.Options{
		Address:     address,
		Certificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return &certificate, nil },
		Policies:    func() *policies.Set { return set },
		Log:         records,
	}))
	serving, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	logging, stopLogging := context.WithCancel(context.Background())
	go func() {
		defer stopLogging()
		if err := server.Run(serving); err != nil {
			log.Print(err)
		}
	}()
	records.Run(logging)
}
