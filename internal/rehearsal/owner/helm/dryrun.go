package helm

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
)

// DryRun has Helm itself render and check an upgrade.
type DryRun struct {
	// Program is Helm's name or path.
	Program   string
	Arguments *Arguments
	// Namespace is the release's. Stdin is for `--values -`.
	Namespace string
	Stdin     []byte
	// ShowsValues lets Helm's message quote the user's values.
	ShowsValues bool
}

var dryRunFlags = []string{"--dry-run=server", "--output=json"}

// overruled are the user's flags that would make it an upgrade, or alter what it prints.
var overruled = []string{"--dry-run", "--output", "--hide-secret"}

// upgradeOnly are the flags that `helm template` refuses.
var upgradeOnly = []string{
	"--install", "--reuse-values", "--reset-values", "--reset-then-reuse-values", "--cleanup-on-fail", "--history-max", "--server-side",
}

var (
	jsonStart      = regexp.MustCompile(`(?m)^\{`)
	errorStart     = regexp.MustCompile(`(?m)^Error: `)
	lacksFirstCRDs = regexp.MustCompile(`(?s)^unable to build kubernetes objects from release manifest.*no matches for kind`)
)

// Render returns an error only if Helm gave no answer. Its refusal is in the rendering.
func (d DryRun) Render(ctx context.Context, connect func() (*cluster.Client, error)) (*Rendering, error) {
	printed, failure, err := d.call(ctx, append([]string{"upgrade"}, dryRunFlags...), overruled)
	if err != nil {
		return nil, err
	}
	rendering := &Rendering{Release: types.NamespacedName{Namespace: d.Namespace, Name: d.Arguments.Release()}, Failure: failure}
	switch start := jsonStart.FindIndex(printed); {
	case lacksFirstCRDs.MatchString(failure):
		rendering, err = d.renderWithCRDs(ctx, rendering, connect)
	case failure != "":
	case start == nil:
		rendering = nil
	default:
		rendering, err = ReadRendering(printed[start[0]:])
	}
	if err != nil || rendering == nil || !rendering.isOfDryRun() {
		return nil, cmp.Or(err, fmt.Errorf("%s has not printed a release", d.Program))
	}
	rendering.Flags, rendering.Labels = d.Arguments.flags(), d.Arguments.labels()
	if rendering.Failure == "" {
		return rendering, nil
	}
	client, err := connect()
	if err != nil {
		return nil, err
	}
	rendering.Failure = d.privateTexts(ctx, client).Scrub(rendering.Failure)
	return rendering, nil
}

// renderWithCRDs is for a first install whose templates use the CRDs of its crds folder. Helm's dry run does not make those, and fails.
func (d DryRun) renderWithCRDs(ctx context.Context, failed *Rendering, connect func() (*cluster.Client, error)) (*Rendering, error) {
	client, err := connect()
	if err != nil {
		return nil, err
	}
	version, err := client.Version()
	if err != nil {
		return nil, err
	}
	template := []string{"template", "--include-crds", "--kube-version=" + version}
	for _, kind := range client.AllServed() {
		template = append(template, fmt.Sprintf("--api-versions=%s,%[1]s/%s", kind.GroupVersion(), kind.Kind))
	}
	printed, failure, err := d.call(ctx, template, slices.Concat(overruled, upgradeOnly))
	if err != nil || failure != "" {
		return failed, err
	}
	rendering, err := ReadRendering(printed[max(bytes.Index(printed, []byte("---\n")), 0):])
	if err != nil || rendering == nil || len(rendering.folderCRDs) == 0 {
		return failed, err
	}
	rendering.Release, rendering.IsInstall = failed.Release, true
	short, err := exec.CommandContext(ctx, d.Program, "version", "--short").Output()
	if !bytes.HasPrefix(short, []byte("v3.")) {
		rendering.ApplyMethod = "ssa"
	}
	if ways := d.Arguments.Values("--server-side"); len(ways) > 0 && ways[len(ways)-1] == "false" {
		rendering.ApplyMethod = "csa"
	}
	return rendering, err
}

// call does not pass Helm's warnings on, because they can quote the user's values.
func (d DryRun) call(ctx context.Context, first, without []string) (printed []byte, failure string, err error) {
	command := exec.CommandContext(ctx, d.Program, slices.Concat(first, d.Arguments.words(without...))...)
	var complaints bytes.Buffer
	command.Stdin, command.Stderr = bytes.NewReader(d.Stdin), &complaints
	printed, err = command.Output()
	start := errorStart.FindIndex(complaints.Bytes())
	switch {
	case err == nil:
		return printed, "", nil
	case start == nil:
		return nil, "", fmt.Errorf("running Helm: %w", err)
	default:
		failure = strings.TrimSpace(complaints.String()[start[1]:])
		return nil, strings.TrimPrefix(failure, "UPGRADE FAILED: "), nil
	}
}
