package main

import (
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/testcluster"
)

//go:embed module.yaml
var module string

type step struct {
	title string
	// byOwner steps apply the module. The others are a developer's.
	byOwner bool
	kubectl string
}

var steps = []step{
	{title: "Opt a namespace in", kubectl: "create namespace kyma-system"},
	{kubectl: "label namespace kyma-system fieldwatch.dev/audit=enabled"},
	{title: "The owner, Kyma's lifecycle-manager, installs a module", byOwner: true},
	{title: "A developer overwrites one of its fields", kubectl: "-n kyma-system set image deployment/api app=example.com/api:hotfix"},
	{title: "... adds a field", kubectl: "-n kyma-system set env deployment/api DEBUG=1"},
	{title: "... and removes one", kubectl: `-n kyma-system patch deployment api -p {"spec":{"template":{"spec":{"containers":[{"name":"app","resources":{"limits":{"memory":null}}}]}}}}`},
	{title: "The owner applies again: it wins its fields back, and leaves DEBUG in place", byOwner: true},
}

type story struct {
	cluster *testcluster.Cluster
	server  *testcluster.Server
	// read is how many bytes of the log have been shown, and shown how many records.
	read, shown int
}

func (s *story) play() error {
	for _, step := range steps {
		if err := s.take(step); err != nil {
			return err
		}
	}
	return s.conclude()
}

func (s *story) conclude() error {
	fieldwatch := func(stdin string, args ...string) (string, error) {
		result, err := testcluster.Run(testcluster.Command(s.cluster.Dev.Kubeconfig, s.cluster.Fieldwatch, args...), stdin)
		return result.Stdout, err
	}
	table, tableErr := fieldwatch("", "scan")
	inventory, inventoryErr := fieldwatch("", "scan", "--cluster-name", "demo", "-o", "json")
	report, reportErr := fieldwatch(s.server.Stdout.String()+inventory, "report", "-")
	fmt.Printf("\n# A scan shows what is still there\n$ fieldwatch scan\n%s", table)
	fmt.Printf("\n# The report joins the webhook's log to the scan\n$ fieldwatch report webhook.log scan.log\n%s", report)
	return errors.Join(tableErr, inventoryErr, reportErr)
}

func (s *story) take(step step) error {
	user, args := s.cluster.Dev, strings.Fields(step.kubectl)
	if step.byOwner {
		user, args = s.cluster.Owner, []string{"apply", "--server-side", "--force-conflicts", "--field-manager", testcluster.OwnerManager, "-f", "-"}
	}
	if step.title != "" {
		fmt.Printf("\n# %s\n", step.title)
	}
	fmt.Println("$ kubectl", quoted(args))
	if _, err := user.Kubectl(module, args...); err != nil {
		return err
	}
	// Records are written a moment after they are counted.
	return testcluster.Poll(func() (bool, error) {
		counted, err := s.server.RecordsCounted()
		s.showNewRecords()
		return s.shown >= counted, err
	})
}

func (s *story) showNewRecords() {
	for line := range strings.Lines(s.server.Stdout.String()[s.read:]) {
		if !strings.HasSuffix(line, "\n") {
			return
		}
		s.read += len(line)
		if records, _ := testcluster.Records(line); len(records) > 0 {
			s.shown++
			fmt.Printf("  %s %s: %s\n  %s", records[0].Level, records[0].Event, records[0].Message, line)
		}
	}
}

func quoted(args []string) string {
	shown := make([]string, len(args))
	for i, arg := range args {
		if shown[i] = arg; strings.Contains(arg, `"`) {
			shown[i] = "'" + arg + "'"
		}
	}
	return strings.Join(shown, " ")
}
