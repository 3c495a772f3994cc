package main

import (
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/fieldwatch/fieldwatch/internal/records/outlook"
	"github.com/fieldwatch/fieldwatch/internal/records/report"
)

// sourceFlags say where report and history read records, and which they show.
type sourceFlags struct {
	files              []string
	openSearch, caFile string
	kubectl            kubectlFlags
	webhookNamespace   string
	filter             report.Filter
	// clusters are filters too, unless they name a cluster of the kubeconfig.
	clusters     []string
	since, until string
	// policies are the user's own.
	policies policyFlags
}

func (f *sourceFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.StringArrayVarP(&f.files, "filename", "f", nil, "read this log `file` or folder, or - for stdin (repeatable)")
	flags.StringVar(&f.openSearch, "opensearch", "",
		"read the index at this `URL`, as the user in OPENSEARCH_USERNAME and OPENSEARCH_PASSWORD")
	flags.StringVar(&f.caFile, "opensearch-ca-file", "", "the `file` with the CA of OpenSearch's certificate")
	flags.StringVar(&f.webhookNamespace, "webhook-namespace", "",
		"with no other source, the `namespace` of fieldwatch's pods (default any)")
	flags.StringArrayVar(&f.policies.sources, "policy", nil,
		"a policy `file` of your own that the records name; the presets are known (repeatable)")
	flags.StringArrayVar(&f.filter.Clusters, "cluster-name", nil,
		"show only this `cluster`; each filter matches exactly, takes * and is repeatable")
	flags.StringArrayVar(&f.clusters, "cluster", nil,
		"as --cluster-name; when the pods are read, a `cluster` of the kubeconfig is connected to instead")
	flags.StringArrayVarP(&f.filter.Namespaces, "namespace", "n", nil, "show only this `namespace`")
	flags.StringArrayVar(&f.filter.Components, "component", nil, "show only this `component` or module")
	flags.StringArrayVar(&f.filter.Users, "user", nil, "show only this `user`'s writes")
	flags.StringArrayVar(&f.filter.Managers, "manager", nil, "show only this `manager`'s writes")
	flags.StringVar(&f.since, "since", "",
		"read no record before this `time`, such as 90m, 7d, 08:45 or '2026-01-31 08:45'; in UTC unless it has an offset")
	flags.StringVar(&f.until, "until", "", "read no record after this `time`")
	f.kubectl = newKubectlFlags()
	// Here they are filters.
	f.kubectl.Namespace = nil
	f.kubectl.AuthInfoName = nil
	f.kubectl.ClusterName = nil
	f.kubectl.addTo(command)
}

func (f *sourceFlags) readsPods() bool { return len(f.files) == 0 && f.openSearch == "" }

// complete works out the filter, and names the flags that have no effect.
func (f *sourceFlags) complete(command *cobra.Command) error {
	f.sortOutClusters()
	if f.openSearch == "" {
		warnIfGiven(command, "without --opensearch", "opensearch-ca-file")
	}
	if !f.readsPods() {
		unused := slices.DeleteFunc(f.kubectl.connectionFlagNames(), func(name string) bool {
			return name == "request-timeout" && f.openSearch != ""
		})
		warnIfGiven(command, "when files or OpenSearch are read, and not the pods", append(unused, "webhook-namespace")...)
	}
	return f.parseTimes(command, time.Now())
}

func (f *sourceFlags) sortOutClusters() {
	for _, name := range f.clusters {
		if f.readsPods() && f.kubectl.hasCluster(name) {
			f.kubectl.ClusterName = &name
		} else {
			f.filter.Clusters = append(f.filter.Clusters, name)
		}
	}
}

func (f *sourceFlags) parseTimes(command *cobra.Command, now time.Time) error {
	since, sinceErr := parseTime("since", f.since, now)
	until, untilErr := parseTime("until", f.until, now)
	if err := errors.Join(sinceErr, untilErr); err != nil {
		return err
	}
	f.filter.Since = since.asSince(now)
	f.filter.Until = until.asUntil()
	if since.lacksZone {
		warn(command, "--since "+f.since+" is taken in UTC, as "+outlook.TimeText(f.filter.Since)+".")
	}
	if until.lacksZone {
		warn(command, "--until "+f.until+" is taken in UTC, as "+outlook.TimeText(f.filter.Until)+".")
	}
	if !f.filter.Until.IsZero() && f.filter.Since.After(f.filter.Until) {
		return errors.New("--since is after --until")
	}
	return nil
}
