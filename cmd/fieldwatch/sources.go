package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/records/history"
	"github.com/fieldwatch/fieldwatch/internal/records/logs"
	"github.com/fieldwatch/fieldwatch/internal/records/outlook"
	"github.com/fieldwatch/fieldwatch/internal/render"
	"github.com/fieldwatch/fieldwatch/policies"
)

func (f *sourceFlags) pods() (logs.Pods, error) {
	config, err := f.kubectl.config(", log files or --opensearch")
	if err != nil {
		return logs.Pods{}, err
	}
	client, err := corev1client.NewForConfig(config)
	return logs.Pods{Client: client, Namespace: f.webhookNamespace}, err
}

// ownPolicies are those of --policy. The pods' records were made by the pods' own, so those are the default for them.
func (f *sourceFlags) ownPolicies(command *cobra.Command) ([]*policies.FieldPolicy, error) {
	if len(f.policies.sources) > 0 || !f.readsPods() {
		own, err := f.policies.load()
		return own.all(), err
	}
	config, err := f.kubectl.config(", log files or --opensearch")
	if err != nil {
		return nil, err
	}
	found, _ := loadInstalled(command, config) // To read the logs takes fewer permissions.
	if found == nil {
		return nil, nil
	}
	return found.custom, nil
}

// tally counts the records, and notes the times of all of them, whatever --since and --until admit.
type tally struct {
	records, admitted int
	first, last       time.Time
}

// read fills a store. seen, if set, is shown each record first. Input without any record is an error.
func (f *sourceFlags) read(command *cobra.Command, seen func(logs.FoundRecord)) (*history.Store, logs.Result, error) {
	store := history.NewStore()
	store.Narrowed = f.openSearch != "" && len(f.filter.Namespaces) > 0
	progress := newProgressLine(command)
	var all tally
	result, err := f.readAll(command, func(entry logs.FoundRecord) {
		all.records++
		all.first = history.Earlier(all.first, entry.Time)
		all.last = history.Later(all.last, entry.Time)
		if all.records%20_000 == 0 {
			progress.show(printable.Count(all.records, "record") + " read")
		}
		if seen != nil {
			seen(entry)
		}
		if f.filter.Admits(entry.Time) {
			all.admitted++
			store.Add(entry)
		}
	})
	progress.clear()
	isNarrowedAtSource := f.openSearch != "" && f.filter.Narrows() && len(result.Unread) == 0
	switch {
	case err != nil:
	case all.records == 0 && !isNarrowedAtSource:
		err = noRecords(result)
	case all.records > 0 && all.admitted == 0:
		result.Notes = append(result.Notes, fmt.Sprintf("--since and --until leave out every record. The records reach from %s to %s.",
			outlook.TimeText(all.first), outlook.TimeText(all.last)))
	}
	return store, result, err
}

func noRecords(read logs.Result) error {
	if len(read.Unread) > 0 {
		return errors.New("no record could be read. " + strings.Join(render.ReadNotes(read), " "))
	}
	return errors.New(strings.TrimSpace("the input has no record of fieldwatch's. " + strings.Join(render.ReadNotes(read), " ")))
}

// incomplete is the error with which a command ends after it has given what it could read.
func incomplete(read logs.Result) error {
	if len(read.Unread) == 0 {
		return nil
	}
	return errors.New("the answer is incomplete: " + printable.Count(len(read.Unread), "source") +
		" could not be read whole, such as " + read.Unread[0])
}

func (f *sourceFlags) readAll(command *cobra.Command, found func(logs.FoundRecord)) (logs.Result, error) {
	if f.readsPods() {
		return f.readPods(command, found)
	}
	result := logs.Files(f.files, command.InOrStdin(), found)
	if f.openSearch == "" {
		return result, nil
	}
	more, err := f.readOpenSearch(command, found)
	result.Join(more)
	return result, err
}

func (f *sourceFlags) readPods(command *cobra.Command, found func(logs.FoundRecord)) (logs.Result, error) {
	pods, err := f.pods()
	if err != nil {
		return logs.Result{}, err
	}
	result, err := pods.Read(command.Context(), found)
	result.Skips = result.Lost() // The pods' logs always have diagnostics between the records.
	return result, err
}

func (f *sourceFlags) readOpenSearch(command *cobra.Command, found func(logs.FoundRecord)) (logs.Result, error) {
	index := logs.OpenSearch{
		URL:      f.openSearch,
		Username: os.Getenv("OPENSEARCH_USERNAME"),
		Password: os.Getenv("OPENSEARCH_PASSWORD"),
		Query:    logs.Query{Clusters: f.filter.Clusters, Namespaces: f.filter.Namespaces, Since: f.filter.Since, Until: f.filter.Until},
	}
	var err error
	index.Timeout, err = f.kubectl.requestTimeout()
	caFile := cmp.Or(f.caFile, os.Getenv("OPENSEARCH_CA_FILE"))
	if err == nil && caFile != "" {
		index.CA, err = os.ReadFile(caFile)
	}
	if err != nil {
		return logs.Result{}, err
	}
	return index.Read(command.Context(), found)
}
