package argocd

import (
	"cmp"
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/kinds"
	"github.com/fieldwatch/fieldwatch/internal/fields/pattern"
	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
	"github.com/fieldwatch/fieldwatch/policies"
)

// ignoredDifference is an item of an Application's ignoreDifferences.
type ignoredDifference struct {
	Group                 string   `json:"group"`
	Kind                  string   `json:"kind"`
	Namespace             string   `json:"namespace"`
	Name                  string   `json:"name"`
	JSONPointers          []string `json:"jsonPointers"`
	JQPathExpressions     []string `json:"jqPathExpressions"`
	ManagedFieldsManagers []string `json:"managedFieldsManagers"`
}

func (d *ignoredDifference) fits(live *unstructured.Unstructured) bool {
	isNamed := (d.Name == "" || d.Name == live.GetName()) && (d.Namespace == "" || d.Namespace == live.GetNamespace())
	return isNamed && pattern.Matches(d.Group, live.GroupVersionKind().Group) && pattern.Matches(d.Kind, live.GetKind())
}

// addIgnored says what a sync leaves as it is. Without one of two options, it applies even what its diff ignores.
func (o *Owner) addIgnored(
	ctx context.Context, settings *owner.Settings, app *application, options syncOptions, live *unstructured.Unstructured,
) {
	respects, skipsSynced := options.isOn("RespectIgnoreDifferences"), options.isOn("ApplyOutOfSyncOnly")
	if !respects && !skipsSynced {
		return
	}
	key := cluster.Key{GroupKind: schema.GroupKind{Kind: "ConfigMap"}, Namespace: app.controllerNamespace(), Name: "argocd-cm"}
	instanceRules, err := o.instanceRules(ctx, key, live)
	if err != nil {
		settings.Unevaluated = reason.ForUnread(key.String(), err)
		return
	}
	rules := slices.Concat(app.Content.Spec.IgnoreDifferences, instanceRules)
	rules = slices.DeleteFunc(rules, func(rule ignoredDifference) bool { return !rule.fits(live) })
	if skipsSynced && (len(rules) > 0 || settings.Recorded.Method == policies.Replace) {
		settings.Unevaluated = unevaluated("ApplyOutOfSyncOnly")
	}
	if respects {
		for _, rule := range rules {
			settings.Ignored = append(settings.Ignored, rule.JSONPointers...)
			pointers, _ := rule.plainPaths()
			settings.Ignored = append(settings.Ignored, pointers...)
			settings.IgnoredManagers = append(settings.IgnoredManagers, rule.ManagedFieldsManagers...)
			settings.Unevaluated = cmp.Or(rule.doubtOn(live), settings.Unevaluated)
		}
	}
}

// instanceRules returns the rules that Argo CD's own ConfigMap has for an object's kind.
func (o *Owner) instanceRules(ctx context.Context, key cluster.Key, live *unstructured.Unstructured) ([]ignoredDifference, error) {
	configuration, err := cluster.GetOnce[corev1.ConfigMap](ctx, o.Cluster, key)
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	rules, err := olderRules(configuration.Content.Data["resource.customizations"])
	if err != nil {
		return nil, err
	}
	for _, kind := range []string{"all", strings.TrimPrefix(live.GroupVersionKind().Group+"_"+live.GetKind(), "_")} {
		setting := "resource.customizations.ignoreDifferences." + kind
		text, isSet := configuration.Content.Data[setting]
		rule := ignoredDifference{Group: "*", Kind: "*"}
		if yaml.Unmarshal([]byte(text), &rule) != nil {
			return nil, errors.New(setting + " is not a rule")
		}
		if isSet {
			rules = append(rules, rule)
		}
	}
	return rules, nil
}

// olderRules reads the one key that has a text for each GROUP/KIND.
func olderRules(text string) (rules []ignoredDifference, _ error) {
	var byKind map[string]struct {
		IgnoreDifferences string `json:"ignoreDifferences"`
	}
	err := yaml.Unmarshal([]byte(text), &byKind)
	for kind, customization := range byKind {
		var rule ignoredDifference
		err = cmp.Or(err, yaml.Unmarshal([]byte(customization.IgnoreDifferences), &rule))
		group, name := path.Split(kind)
		if rule.Group, rule.Kind = strings.TrimSuffix(group, "/"), name; customization.IgnoreDifferences != "" {
			rules = append(rules, rule)
		}
	}
	if err != nil {
		return nil, errors.New("resource.customizations does not have rules by kind")
	}
	return rules, nil
}

var listIndex = regexp.MustCompile(`/\d+(/|$)`)

// doubtOn says why what the rule keeps of an object cannot be told, if it cannot.
func (d *ignoredDifference) doubtOn(live *unstructured.Unstructured) reason.Reason {
	pointers, areAllPlain := d.plainPaths()
	pointers = append(pointers, d.JSONPointers...)
	inList := slices.IndexFunc(pointers, listIndex.MatchString)
	switch {
	case !areAllPlain:
		return unevaluated("jqPathExpressions")
	case inList >= 0 && !kinds.IsBuiltIn(live.GroupVersionKind().GroupKind()):
		return reason.Reason{Code: reason.IgnoresInList, About: pointers[inList]}
	default:
		return reason.Reason{}
	}
}

// jqStep is .key, ."key", ["key"] or [0].
var jqStep = regexp.MustCompile(`\.(\w+)\??|\."([^"\\]*)"\??|\.?\["([^"\\]*)"\]\??|\.?\[(\d+)\]\??`)

// plainPaths returns the rule's jq expressions that only lead to a field, as JSON Pointers.
func (d *ignoredDifference) plainPaths() (pointers []string, areAll bool) {
	for _, expression := range d.JQPathExpressions {
		if expression = strings.TrimSpace(expression); expression == "" || jqStep.ReplaceAllString(expression, "") != "" {
			continue
		}
		pointer := ""
		for _, step := range jqStep.FindAllStringSubmatch(expression, -1) {
			pointer = shape.MemberPointer(pointer, cmp.Or(step[1:]...))
		}
		pointers = append(pointers, pointer)
	}
	return pointers, len(pointers) == len(d.JQPathExpressions)
}

func unevaluated(rule string) reason.Reason {
	return reason.Reason{Code: reason.UnevaluatedRule, About: rule}
}
