// Package doctor checks that an installation is watching, and on what. It only reads and makes dry runs.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Installed is what the pods' flags come to.
type Installed struct {
	Policies *policies.Set
	// OwnerUsers are as the chart's policy.ownerUsers has them.
	OwnerUsers []string
	// Digest is what a pod's heartbeats have once it has taken these up.
	Digest string
}

// PolicyLoader reads the policies that a pod's flags name.
type PolicyLoader func(*PolicyFlags) (Installed, error)

type examination struct {
	config  *rest.Config
	client  kubernetes.Interface
	cluster *cluster.Client
	*installation
	// installed is empty until the pods' policies have been loaded.
	installed Installed
	checks    Checks
}

const requestTimeout = 30 * time.Second

// Examine checks each installation in the cluster, or those in one namespace.
func Examine(ctx context.Context, config *rest.Config, namespace string, load PolicyLoader) (Checks, error) {
	config = cluster.Unthrottled(config, requestTimeout)
	client, clientErr := kubernetes.NewForConfig(config)
	connection, connectErr := cluster.Connect(config)
	if err := cmp.Or(clientErr, connectErr); err != nil {
		return nil, err
	}
	found, err := findInstallations(ctx, client, namespace)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return Checks{{Verdict: Fault, Topic: "registration", Text: "No webhook configuration has a fieldwatch webhook, " +
			"so no write is watched. Install fieldwatch, or upgrade or apply it again to restore the configuration."}}, nil
	}
	var checks Checks
	for _, installation := range found {
		e := examination{config: config, client: client, cluster: connection, installation: installation}
		e.examine(ctx, load)
		checks = append(checks, e.checks...)
	}
	return checks, nil
}

func (e *examination) examine(ctx context.Context, load PolicyLoader) {
	e.checkRegistration(ctx)
	e.checkReplicas(ctx)
	coverage := e.surveyCoverage(ctx, load)
	e.checkReach(ctx, coverage.samples)
	e.checkForgery(ctx)
	latest, err := e.latestHeartbeats(ctx)
	e.checkPolicies(ctx, latest)
	e.checkCoverage(coverage)
	e.checkRecords(latest)
	e.checkOwners(coverage.policies, latest, err)
}

func (e *examination) hasSpokenOf(topic string) bool {
	return slices.ContainsFunc(e.checks, func(c Check) bool { return c.Topic == topic })
}

func (e *examination) say(verdict Verdict, topic string, remedy Remedy, format string, args ...any) {
	e.checks = append(e.checks, Check{Verdict: verdict, Topic: topic, Text: fmt.Sprintf(format, args...), Remedy: remedy})
}
