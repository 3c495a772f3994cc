// Package doctor checks that an installation is watching, and on what. It only reads and makes dry runs.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Verdict is the outcome of one check.
type Verdict string

// The verdicts. A warning is about something that may be intended.
const (
	OK      Verdict = "ok"
	Warning Verdict = "warning"
	Fault   Verdict = "FAULT"
	Unknown Verdict = "unknown"
)

// Check is one line of advice.
type Check struct {
	Verdict Verdict
	Topic   string
	Text    string
	// Remedy is a command to run.
	Remedy string
}

// Checks are in the order in which they were made.
type Checks []Check

// Has reports whether any check has the verdict.
func (checks Checks) Has(verdict Verdict) bool {
	return slices.ContainsFunc(checks, func(c Check) bool { return c.Verdict == verdict })
}

// Write prints each check, with its remedy below it.
func (checks Checks) Write(out io.Writer) error {
	page := printable.NewPage(out)
	for _, c := range checks {
		page.Line("%-8s %-13s %s", c.Verdict, c.Topic, c.Text)
		if c.Remedy != "" {
			page.Line("%22s Run: %s", "", c.Remedy)
		}
	}
	return page.Flush()
}

// Installed is what the pods' flags come to.
type Installed struct {
	Policies *policies.Set
	// OwnerUsers are as the chart's policy.ownerUsers has them.
	OwnerUsers []string
}

// PolicyLoader reads the policies that a pod's flags name.
type PolicyLoader func(*PolicyFlags) (Installed, error)

type examination struct {
	config  *rest.Config
	client  kubernetes.Interface
	cluster *cluster.Client
	*installation
	// ownerUsers is the chart's value, once the pods' policies have been loaded.
	ownerUsers []string
	checks     Checks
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
	e := examination{config: config, client: client, cluster: connection}
	if len(found) == 0 {
		e.say(Fault, "registration", "helm list --all-namespaces --filter fieldwatch",
			"No webhook configuration has a fieldwatch webhook, so no write is watched. "+
				"Install the chart, or upgrade it to restore the configuration.")
	}
	for _, e.installation = range found {
		e.checkRegistration(ctx)
		e.checkReplicas(ctx)
		coverage := e.surveyCoverage(ctx, load)
		e.checkReach(ctx, coverage.samples)
		e.checkForgery(ctx)
		e.checkPolicies(ctx)
		e.checkCoverage(coverage)
		e.checkHeartbeats(ctx, coverage.policies)
	}
	return e.checks, nil
}

func (e *examination) say(verdict Verdict, topic, remedy, format string, args ...any) {
	e.checks = append(e.checks, Check{Verdict: verdict, Topic: topic, Text: fmt.Sprintf(format, args...), Remedy: remedy})
}
