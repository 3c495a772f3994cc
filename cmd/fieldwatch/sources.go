package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/fieldwatch/fieldwatch/internal/history"
	"github.com/fieldwatch/fieldwatch/internal/logs"
	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/render"
	"github.com/fieldwatch/fieldwatch/internal/report"
)

// sourceFlags say where report and history read records, and which they show.
type sourceFlags struct {
	files              []string
	openSearch, caFile string
	kubectl            kubectlFlags
	webhookNamespace   string
	filter             report.Filter
	since, until       string
	// policies are the user's own.
	policies policyFlags
}

func (f *sourceFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.openSearch, "opensearch", "", "read the index at this `URL`, as the user in OPENSEARCH_USERNAME and OPENSEARCH_PASSWORD")
	flags.StringVar(&f.caFile, "opensearch-ca-file", "", "the `file` with the CA of OpenSearch's certificate")
	flags.StringVar(&f.webhookNamespace, "webhook-namespace", "", "with no other source, the `namespace` of fieldwatch's pods (default any)")
	flags.StringArrayVar(&f.policies.sources, "policy", nil, "a policy `file` of your own that the records name; the presets are known (repeatable)")
	flags.StringArrayVar(&f.filter.Clusters, "cluster-name", nil, "show only this `cluster`; each filter matches exactly, takes * and is repeatable")
	flags.StringArrayVarP(&f.filter.Namespaces, "namespace", "n", nil, "show only this `namespace`")
	flags.StringArrayVar(&f.filter.Components, "component", nil, "show only this `component` or module")
	flags.StringArrayVar(&f.filter.Users, "user", nil, "show only this `user`'s writes")
	flags.StringArrayVar(&f.filter.Managers, "manager", nil, "show only this `manager`'s writes")
	flags.StringVar(&f.since, "since", "", "read no record before this `time`, such as 2026-01-31, 2026-01-31T08:00:00Z, 90m or 7d")
	flags.StringVar(&f.until, "until", "", "read no record after this `time`")
	f.kubectl = newKubectlFlags()
	f.kubectl.Namespace, f.kubectl.AuthInfoName = nil, nil // Here they are filters.
	f.kubectl.addTo(command)
}

func (f *sourceFlags) parseTimes() error {
	var sinceErr, untilErr error
	f.filter.Since, sinceErr = parseTime("since", f.since, 0)
	f.filter.Until, untilErr = parseTime("until", f.until, 24*time.Hour-1)
	if !f.filter.Until.IsZero() && f.filter.Since.After(f.filter.Until) {
		return errors.New("--since is after --until")
	}
	return errors.Join(sinceErr, untilErr)
}

// parseTime takes a date as that long after its midnight in UTC.
func parseTime(flag, text string, intoDay time.Duration) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if at, err := time.Parse(time.RFC3339, text); err == nil {
		return at, nil
	}
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		return day.Add(intoDay), nil
	}
	if ago, err := time.ParseDuration(text); err == nil && ago >= 0 {
		return time.Now().Add(-ago), nil
	}
	if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); err == nil && strings.HasSuffix(text, "d") {
		return time.Now().AddDate(0, 0, -int(days)), nil
	}
	return time.Time{}, fmt.Errorf("--%s %q: give a date, a time such as 2026-01-31T08:00:00Z, or an age such as 90m or 7d", flag, text)
}

func (f *sourceFlags) readsPods() bool { return len(f.files) == 0 && f.openSearch == "" }

func (f *sourceFlags) pods() (logs.Pods, error) {
	config, err := f.kubectl.config(", log files or --opensearch")
	if err != nil {
		return logs.Pods{}, err
	}
	client, err := corev1client.NewForConfig(config)
	return logs.Pods{Client: client, Namespace: f.webhookNamespace}, err
}

// read fills a store. seen, if set, is shown each record first. Input without any record is an error.
func (f *sourceFlags) read(command *cobra.Command, seen func(logs.Entry)) (*history.Store, logs.Result, error) {
	store, progress, records := history.NewStore(), newProgressLine(command), 0
	store.Narrowed = f.openSearch != "" && len(f.filter.Namespaces) > 0
	result, err := f.readAll(command, func(entry logs.Entry) {
		if records++; records%20_000 == 0 {
			progress.show(printable.Count(records, "record") + " read")
		}
		if seen != nil {
			seen(entry)
		}
		if f.filter.Admits(entry.Time) {
			store.Add(entry)
		}
	})
	progress.clear()
	if narrowedAtSource := f.openSearch != "" && f.filter.Narrows(); err == nil && records == 0 && !narrowedAtSource {
		err = errors.New(strings.Join(append([]string{"the input has no record of fieldwatch's."}, render.SkipNotes(result.Skips, result.Empty)...), " "))
	}
	return store, result, err
}

func (f *sourceFlags) readAll(command *cobra.Command, found func(logs.Entry)) (logs.Result, error) {
	if f.readsPods() {
		pods, err := f.pods()
		if err != nil {
			return logs.Result{}, err
		}
		return pods.Read(command.Context(), found)
	}
	result, err := logs.Files(f.files, command.InOrStdin(), found)
	if err != nil || f.openSearch == "" {
		return result, err
	}
	index := logs.OpenSearch{
		URL: f.openSearch, Username: os.Getenv("OPENSEARCH_USERNAME"), Password: os.Getenv("OPENSEARCH_PASSWORD"),
		Query: logs.Query{Clusters: f.filter.Clusters, Namespaces: f.filter.Namespaces, Since: f.filter.Since, Until: f.filter.Until},
	}
	if caFile := cmp.Or(f.caFile, os.Getenv("OPENSEARCH_CA_FILE")); caFile != "" {
		if index.CA, err = os.ReadFile(caFile); err != nil {
			return result, err
		}
	}
	more, err := index.Read(command.Context(), found)
	result.Add(more.Skips)
	result.Empty = append(result.Empty, more.Empty...)
	return result, err
}

// warn writes notes that the output has no place for.
func warn(command *cobra.Command, notes ...string) {
	for _, note := range notes {
		command.PrintErrln("fieldwatch:", printable.Text(note))
	}
}
