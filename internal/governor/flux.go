package governor

import (
	"context"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fieldwatch/fieldwatch/policies"
)

// fluxResource has the keys of a Kustomization's spec, and of a HelmRelease's.
type fluxResource struct {
	Spec struct {
		// KubeConfig is set if the resource deploys to another cluster.
		KubeConfig *struct{}    `json:"kubeConfig"`
		Force      bool         `json:"force"`
		Ignore     []ignoreRule `json:"ignore"`
		Upgrade    struct {
			Force           bool   `json:"force"`
			ServerSideApply string `json:"serverSideApply"`
		} `json:"upgrade"`
	} `json:"spec"`
}

type ignoreRule struct {
	Paths  []string `json:"paths"`
	Target target   `json:"target"`
}

// target has regular expressions, and two selectors.
type target struct {
	Group              string `json:"group"`
	Version            string `json:"version"`
	Kind               string `json:"kind"`
	Namespace          string `json:"namespace"`
	Name               string `json:"name"`
	LabelSelector      string `json:"labelSelector"`
	AnnotationSelector string `json:"annotationSelector"`
}

func (t *target) fits(live *unstructured.Unstructured) (bool, error) {
	kind := live.GroupVersionKind()
	expressions := []string{t.Group, t.Version, t.Kind, t.Namespace, t.Name}
	for i, text := range []string{kind.Group, kind.Version, kind.Kind, live.GetNamespace(), live.GetName()} {
		if expressions[i] == "" {
			continue
		}
		matches, err := regexp.MatchString("^(?:"+expressions[i]+")$", text)
		if err != nil || !matches {
			return false, err
		}
	}
	byLabels, err := labels.Parse(t.LabelSelector)
	if err != nil {
		return false, err
	}
	byAnnotations, err := labels.Parse(t.AnnotationSelector)
	if err != nil {
		return false, err
	}
	return byLabels.Matches(labels.Set(live.GetLabels())) && byAnnotations.Matches(labels.Set(live.GetAnnotations())), nil
}

// readFlux follows the two labels by which a controller names its resource. isMarked is false for an object without them.
func readFlux(
	ctx context.Context,
	c *Cluster,
	governor policies.Governor,
	live *unstructured.Unstructured,
) (found *decoded[fluxResource], isMarked bool) {
	_, group, _ := strings.Cut(string(governor), ".")
	name := live.GetLabels()[group+"/name"]
	if name == "" {
		return nil, false
	}
	found = get[fluxResource](ctx, c, string(governor), live.GetLabels()[group+"/namespace"], name)
	if found != nil && found.content.Spec.KubeConfig != nil {
		return nil, true
	}
	return found, true
}

func kustomizationTerms(ctx context.Context, c *Cluster, object Governed) (*Terms, *unstructured.Unstructured) {
	kustomization, isMarked := readFlux(ctx, c, policies.Kustomization, object.Live)
	if !isMarked {
		return nil, nil
	}
	terms := &Terms{Recreates: strings.EqualFold(object.annotation("kustomize.toolkit.fluxcd.io/force"), "enabled")}
	if kustomization == nil {
		return terms, nil
	}
	terms.Recreates = terms.Recreates || kustomization.content.Spec.Force
	for _, rule := range kustomization.content.Spec.Ignore {
		fits, err := rule.Target.fits(object.Live)
		if err != nil {
			terms.Unevaluated = "A target in the Kustomization's spec.ignore cannot be evaluated: " + err.Error() + "."
		}
		if fits {
			terms.Ignored = append(terms.Ignored, rule.Paths...)
		}
	}
	return terms, kustomization.resource
}

// helmReleaseTerms passes over driftDetection.ignore, which an upgrade does not respect.
func helmReleaseTerms(ctx context.Context, c *Cluster, object Governed) (*Terms, *unstructured.Unstructured) {
	release, isMarked := readFlux(ctx, c, policies.HelmRelease, object.Live)
	if !isMarked {
		return nil, nil
	}
	terms := &Terms{}
	if release == nil {
		return terms, nil
	}
	upgrade := release.content.Spec.Upgrade
	switch {
	case upgrade.ServerSideApply == "enabled":
		terms.Method = policies.ServerSideForced
	case upgrade.Force && !hasApplyEntry(object):
		terms.Method = policies.Replace
		terms.Overwrites = []string{"labels", "annotations", "finalizers"}
	case upgrade.ServerSideApply == "disabled":
		terms.Method = policies.ThreeWay
	}
	return terms, release.resource
}

func hasApplyEntry(object Governed) bool {
	for _, entry := range object.Live.GetManagedFields() {
		if entry.Operation == "Apply" && object.Spec.Owner.HasManager(entry.Manager) {
			return true
		}
	}
	return false
}
