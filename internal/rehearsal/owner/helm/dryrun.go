package helm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
)

// DryRun has Helm itself render and check an upgrade.
type DryRun struct {
	// Program is Helm's name or path.
	Program   string
	Arguments *Arguments
	// Namespace is the release's. Stdin is read only if the arguments name it.
	Namespace string
	Stdin     io.Reader
	// ShowsValues lets Helm's message quote the user's values.
	ShowsValues bool
	// Patience is how long Helm may go without an answer.
	Patience time.Duration
	// Connect leads to the cluster that Helm uses.
	Connect func() (*cluster.Client, error)

	streams streams
	chart   func() (chartFiles, error)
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
	lacksFirstCRDs = regexp.MustCompile(`(?s)^unable to build kubernetes objects from release manifest.*no matches for kind`)
)

// Render returns an error only if Helm gave no verdict on the upgrade. Its refusal is in the rendering.
func (d DryRun) Render(ctx context.Context) (*Rendering, error) {
	var err error
	if d.streams, err = d.readStreams(ctx); err != nil {
		return nil, err
	}
	d.chart = sync.OnceValues(func() (chartFiles, error) { return d.readChart(ctx) })
	rendering, err := d.render(ctx)
	if crashed, isCrash := errors.AsType[crash](err); isCrash && crashed.said != "" {
		return nil, fmt.Errorf("%w. It said: %s", err, d.shown(ctx, crashed.said))
	} else if err != nil {
		return nil, err
	}
	rendering.Flags = d.Arguments.flags()
	rendering.Labels = d.Arguments.labels()
	rendering.version = sync.OnceValue(func() string { return d.version(ctx) })
	return rendering, nil
}

func (d DryRun) render(ctx context.Context) (*Rendering, error) {
	words := slices.Concat([]string{"upgrade", logsRequests}, dryRunFlags, d.streams.forHelm(d.Arguments).words(overruled...))
	printed, refused, err := d.call(ctx, words...)
	if err != nil {
		return nil, err
	}
	if refused != nil {
		return d.afterRefusal(ctx, refused)
	}
	var rendering *Rendering
	if start := jsonStart.FindIndex(printed); start != nil {
		rendering, err = ReadRendering(printed[start[0]:])
	}
	if err != nil || rendering == nil || !rendering.isOfDryRun() {
		return nil, cmp.Or(err, fmt.Errorf("%s has not printed a release", d.Program))
	}
	if isWorthReading := rendering.mayHaveCRDs || d.Arguments.hasLocalChart(); !isWorthReading || d.Arguments.flags().SkipsCRDs {
		return rendering, nil
	}
	return d.withCRDs(ctx, rendering)
}

// afterRefusal knows that the dry run of a first install does not make the CRDs of the crds folders, and so fails on their kinds.
func (d DryRun) afterRefusal(ctx context.Context, refused *refusal) (*Rendering, error) {
	release := types.NamespacedName{Namespace: d.Namespace, Name: d.Arguments.Release()}
	if lacksFirstCRDs.MatchString(refused.message) && !d.Arguments.flags().SkipsCRDs {
		install := &Rendering{Release: release, IsInstall: true, ApplyMethod: d.methodOfInstall(ctx)}
		if rendering, err := d.withCRDs(ctx, install); err != nil || rendering.isFromHelm {
			return rendering, err
		}
	}
	failure, err := d.failureOf(ctx, refused)
	return &Rendering{Release: release, Failure: failure, isOfDryRunAccount: apply.NamesDryRunAccount(refused.message)}, err
}

// withCRDs adds those of the crds folders, which no dry run shows. An install renders its templates only once it has made them.
func (d DryRun) withCRDs(ctx context.Context, dryRun *Rendering) (*Rendering, error) {
	rendering := *dryRun
	chart, err := d.chart()
	if err == nil {
		rendering.folderCRDs, err = folderCRDsIn(chart.crds())
	}
	if err != nil {
		rendering.crdsUnread = reason.Reason{Code: reason.CRDsUnread, Message: err.Error()}
	}
	if len(rendering.folderCRDs) == 0 {
		return &rendering, ctx.Err()
	}
	client, err := d.Connect()
	if err != nil {
		return nil, err
	}
	served := client.AllServed()
	plain, refused, err := d.template(ctx, client, served)
	if err != nil {
		return nil, err
	} else if refused == nil {
		rendering.folderCRDs = plain.folderCRDs // It knows which subcharts are enabled.
	}
	newKinds := slices.DeleteFunc(kindsOf(rendering.folderCRDs), sets.New(served...).Has)
	if !rendering.IsInstall || len(newKinds) == 0 {
		return &rendering, nil
	}
	afterCRDs, refusedAfter, err := d.template(ctx, client, slices.Concat(served, newKinds))
	switch {
	case err != nil:
		return nil, err
	case refusedAfter != nil && refused == nil:
		rendering.Failure, err = d.failureOf(ctx, refusedAfter)
		rendering.takeManifests("")
	case refusedAfter == nil && (refused != nil || !dryRun.isFromHelm || afterCRDs.Manifests != plain.Manifests):
		rendering.takeManifests(withoutFolderCRDs(afterCRDs.Manifests))
		rendering.folderCRDs = afterCRDs.folderCRDs
	}
	return &rendering, err
}

// template renders the chart for a cluster that serves these kinds. It lacks what lookup would find.
func (d DryRun) template(ctx context.Context, client *cluster.Client, served []schema.GroupVersionKind) (*Rendering, *refusal, error) {
	version, err := client.Version()
	if err != nil {
		return nil, nil, err
	}
	words := []string{"template", "--include-crds", "--kube-version=" + version}
	for _, kind := range served {
		words = append(words, fmt.Sprintf("--api-versions=%s,%[1]s/%s", kind.GroupVersion(), kind.Kind))
	}
	printed, refused, err := d.call(ctx, append(words, d.streams.forHelm(d.Arguments).words(slices.Concat(overruled, upgradeOnly)...)...)...)
	if err != nil || refused != nil {
		return nil, refused, err
	}
	rendering, err := ReadRendering(printed[max(bytes.Index(printed, []byte("---\n")), 0):])
	return cmp.Or(rendering, &Rendering{}), nil, err
}

// version is empty if Helm does not say.
func (d DryRun) version(ctx context.Context) string {
	printed, _, _ := d.call(ctx, "version", "--short")
	return strings.TrimSpace(string(printed))
}

func (d DryRun) methodOfInstall(ctx context.Context) string {
	switch given := d.Arguments.Values("--server-side"); {
	case strings.HasPrefix(d.version(ctx), "v3."):
		return ""
	case len(given) > 0 && given[len(given)-1] == "false":
		return "csa"
	default:
		return "ssa"
	}
}
