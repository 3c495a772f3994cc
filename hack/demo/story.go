package main

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

//go:embed chart
var chart embed.FS

type step struct {
	title, shell string
	// isQuiet hides output that tells nothing of the story.
	isQuiet bool
	// mustFail is true for the commands that show the problem.
	mustFail bool
}

const upgrade = "helm upgrade shop ./chart -n shop --set image=example.com/api:1.1"

var steps = []step{
	{
		title:   "Helm installs a release, in a namespace that is opted in",
		shell:   "helm install shop ./chart -n shop --create-namespace",
		isQuiet: true,
	},
	{shell: "kubectl label namespace shop fieldwatch.dev/audit=enabled", isQuiet: true},
	{
		title:   "A developer makes a hotfix, and the webhook logs who changed what",
		shell:   "kubectl -n shop set image deployment/api app=example.com/api:hotfix",
		isQuiet: true,
	},
	{shell: "kubectl -n shop set env deployment/api DEBUG=1", isQuiet: true},
	{title: "What has happened to the object?", shell: "fieldwatch history deploy/api -f webhook.log"},
	{title: "Will the next upgrade work?", shell: "fieldwatch " + upgrade, mustFail: true},
	{title: "Helm bears that out", shell: upgrade, mustFail: true, isQuiet: true},
	{title: "A person reverts the edits", shell: "fieldwatch revert -n shop --now --additions --yes"},
	{title: "Now the gate lets the upgrade pass", shell: "fieldwatch " + upgrade},
	{shell: upgrade, isQuiet: true},
	{title: "Nothing is left", shell: "fieldwatch preview --exit-code"},
}

type story struct {
	cluster *testcluster.Cluster
	server  *testcluster.Server
	helm    string
	// read is how many bytes of the log have been shown, and shown how many records.
	read, shown int
}

func (s *story) play() error {
	if err := os.CopyFS(s.cluster.Dir, chart); err != nil {
		return err
	}
	for _, step := range steps {
		if err := s.take(step); err != nil {
			return err
		}
	}
	return nil
}

// programs is the part of PATH that has fieldwatch, kubectl and helm.
func (s *story) programs() string {
	return filepath.Dir(s.cluster.Fieldwatch) + ":" + filepath.Dir(s.cluster.KubectlPath()) + ":" + filepath.Dir(s.helm)
}

func (s *story) take(step step) error {
	if step.title != "" {
		fmt.Printf("\n# %s\n", step.title)
	}
	fmt.Println("$", step.shell)
	command := testcluster.Command(s.cluster.Dev.Kubeconfig, "sh", "-c", step.shell)
	command.Dir = s.cluster.Dir
	command.Env = append(command.Env, "PATH="+s.programs()+":"+os.Getenv("PATH"))
	result, err := testcluster.Run(command, "")
	switch {
	case step.mustFail && err == nil:
		return errors.New("that should have failed")
	case !step.mustFail && err != nil:
		return err
	case !step.isQuiet:
		fmt.Print(result.Stdout)
	case step.mustFail:
		fmt.Println(lastLine(result.Stderr))
	}
	// Records are written a moment after they are counted.
	return testcluster.Poll(func() (bool, error) {
		counted, err := s.server.RecordsCounted()
		err = cmp.Or(err, s.showNewRecords())
		return s.shown >= counted, err
	})
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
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
	return os.WriteFile(filepath.Join(s.cluster.Dir, "webhook.log"), []byte(log), 0o600)
}
