package main

import (
	"cmp"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

//go:embed module.yaml
var module string

type step struct {
	title string
	// byOwner is false for a developer's step.
	byOwner bool
	shell   string
}

const ownersApply = "kubectl apply --server-side --force-conflicts --field-manager=" + testcluster.OwnerManager + " -f module.yaml"

var steps = []step{
	{
		title: "Opt a namespace in",
		shell: "kubectl create namespace kyma-system && kubectl label namespace kyma-system fieldwatch.dev/audit=enabled",
	},
	{title: "The owner, Kyma's lifecycle-manager, installs a module", byOwner: true, shell: ownersApply},
	{
		title: "A developer overwrites one of its fields, and the webhook logs a record",
		shell: "kubectl -n kyma-system set image deployment/api app=example.com/api:hotfix",
	},
	{title: "The developer also adds a field, and removes one", shell: "kubectl -n kyma-system set env deployment/api DEBUG=1"},
	{shell: `kubectl -n kyma-system patch deployment api -p '{"spec":{"template":{"spec":{"containers":[{"name":"app","resources":{"limits":{"memory":null}}}]}}}}'`},
	{title: "Who changed what?", shell: "fieldwatch history deploy/api -f webhook.log"},
	{title: "What will become of it?", shell: "fieldwatch scan -o json > scan.log && fieldwatch report webhook.log scan.log"},
	{title: "What will the owner's next apply do?", shell: "fieldwatch preview --desired module.yaml"},
	{title: "How can the rest be reverted?", shell: "fieldwatch plan --desired module.yaml"},
	{title: "A person runs the plan", shell: "fieldwatch plan --desired module.yaml -o script > revert.sh && sh revert.sh"},
	{title: "The owner's next apply undoes all three", byOwner: true, shell: ownersApply},
	{title: "Nothing is left", shell: "fieldwatch preview --desired module.yaml --exit-code"},
}

type story struct {
	cluster *testcluster.Cluster
	server  *testcluster.Server
	// read is how many bytes of the log have been shown, and shown how many records.
	read, shown int
}

func (s *story) play() error {
	err := s.save("module.yaml", module)
	for i := 0; i < len(steps) && err == nil; i++ {
		err = s.take(steps[i])
	}
	return err
}

func (s *story) save(name, content string) error {
	return os.WriteFile(filepath.Join(s.cluster.Dir, name), []byte(content), 0o600)
}

// programs is the part of PATH that has fieldwatch and kubectl.
func (s *story) programs() string {
	return filepath.Dir(s.cluster.Fieldwatch) + ":" + filepath.Dir(s.cluster.KubectlPath())
}

func (s *story) take(step step) error {
	user := s.cluster.Dev
	if step.byOwner {
		user = s.cluster.Owner
	}
	if step.title != "" {
		fmt.Printf("\n# %s\n", step.title)
	}
	fmt.Println("$", step.shell)
	command := testcluster.Command(user.Kubeconfig, "sh", "-c", step.shell)
	command.Dir, command.Env = s.cluster.Dir, append(command.Env, "PATH="+s.programs()+":"+os.Getenv("PATH"))
	result, err := testcluster.Run(command, "")
	if err != nil {
		return err
	}
	if strings.HasPrefix(step.shell, "fieldwatch") {
		fmt.Print(result.Stdout)
	}
	// Records are written a moment after they are counted.
	return testcluster.Poll(func() (bool, error) {
		counted, err := s.server.RecordsCounted()
		err = cmp.Or(err, s.showNewRecords())
		return s.shown >= counted, err
	})
}

// showNewRecords shows the first in full, and of the others only the message. It also keeps webhook.log current.
func (s *story) showNewRecords() error {
	log := s.server.Stdout.String()
	log = log[:strings.LastIndexByte(log, '\n')+1]
	if len(log) == s.read {
		return nil
	}
	for line := range strings.Lines(log[s.read:]) {
		records, _ := testcluster.Records(line)
		if len(records) == 0 {
			continue
		}
		s.shown++
		if s.shown > 1 {
			line = fmt.Sprintf("%s %s: %s\n", records[0].Level, records[0].Event, records[0].Message)
		}
		fmt.Print("  ", line)
	}
	s.read = len(log)
	return s.save("webhook.log", log)
}
