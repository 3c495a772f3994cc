package main

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner/kubectl"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/plan"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/runs"
	"github.com/fieldwatch/fieldwatch/internal/render"
	"github.com/fieldwatch/fieldwatch/policies"
)

// revertScope is what the reverts of several objects share.
type revertScope struct {
	namespace string
	// isKubectls is true for objects that only a gate judges under that preset by itself.
	isKubectls bool
}

// rehearseReverts plans for each edited object at which the gate stops, as `fieldwatch revert` would.
func (f *previewFlags) rehearseReverts(
	command *cobra.Command, r *rehearsing, previews *preview.Previews, threshold preview.Verdict,
) map[cluster.Key]render.Reverts {
	stopped := map[revertScope][]*preview.ObjectVerdict{}
	for i := range previews.Objects {
		if o := &previews.Objects[i]; o.Apply != nil && o.Fate == "" && len(o.AtStake(threshold)) > 0 {
			scope := revertScope{namespace: o.Namespace, isKubectls: o.Policy == kubectl.Preset}
			stopped[scope] = append(stopped[scope], o)
		}
	}
	reverts := map[cluster.Key]render.Reverts{}
	for scope, objects := range stopped {
		options, flags := f.revertIn(command, r, scope)
		advice, _ := plan.Advise(command.Context(), r.client, options, objects, threshold) // What cannot be rehearsed is not advised.
		for key, ofObject := range advice {
			if len(ofObject.Reverts) == 0 && r.options.Base != nil && options.Base == nil {
				ofObject.WhyNot = reason.Reason{Code: reason.BaseReadOnce}
			}
			reverts[key] = render.Reverts{Advice: ofObject, Flags: flags}
		}
	}
	return reverts
}

// revertIn returns a revert's flags, and the options that they give. It never has the next manifests, which nobody has released yet.
func (f *previewFlags) revertIn(command *cobra.Command, r *rehearsing, scope revertScope) (options runs.Options, flags []string) {
	options = runs.Options{Scan: r.options.Scan, DefaultNamespace: r.options.DefaultNamespace}
	options.Scan.Namespace, options.Scan.Component = scope.namespace, ""
	options.Scan.Selector, options.Scan.OptIn, options.Scan.Progress = labels.Everything(), nil, nil
	flags = givenWords(command.Flags(), "policy", "policy-settings", "ignore-bindings")
	if scope.isKubectls && !command.Flags().Changed("policy") {
		preset, _ := policies.Load(kubectl.Preset) // It is built in.
		options.Scan.Policies = policies.NewSet(preset...)
		flags = append(flags, "--policy="+kubectl.Preset)
	}
	if r.options.Base != nil && !slices.ContainsFunc(f.base, isReadOnce) {
		options.Base = r.options.Base
		flags = append(flags, givenWords(command.Flags(), "base")...)
	}
	if !isTerminal(command.OutOrStdout()) {
		flags = append(flags, "--yes")
	}
	return options, flags
}

// isReadOnce is true of standard input and of a pipe, which no later command can name.
func isReadOnce(path string) bool {
	info, err := os.Stat(path)
	return path == "-" || err != nil || strings.HasPrefix(path, "/dev/") || (!info.IsDir() && !info.Mode().IsRegular())
}
