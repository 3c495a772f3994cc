package main

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"

	"github.com/fieldwatch/fieldwatch/internal/doctor"
	"github.com/fieldwatch/fieldwatch/policies"
)

// podSettings returns what the webhook's pods judge by.
func podSettings(pod *doctor.PolicyFlags) (policySettings, error) {
	flags := policyFlags{
		sources:      pod.Sources,
		ownerUsers:   pod.OwnerUsers,
		settingsFile: pod.SettingsFile,
		isGiven:      func(string) bool { return len(pod.Sources) > 0 },
	}
	for _, text := range pod.Selectors {
		selector, err := labels.Parse(text)
		if err != nil {
			return policySettings{}, fmt.Errorf("the pods' opt-in selector: %w", err)
		}
		flags.optIn = append(flags.optIn, selector)
	}
	if len(pod.Sources) == 0 {
		flags.sources = []string{defaultPolicy}
	}
	return flags.settings(podFiles(pod))
}

// podFiles never opens a file of this machine, whatever a pod's flags name.
func podFiles(pod *doctor.PolicyFlags) policyReader {
	readFile := func(name string) ([]byte, error) {
		content, found := pod.Files[name]
		if !found {
			return nil, fmt.Errorf("%s is in none of the pod's ConfigMaps", name)
		}
		return []byte(content), nil
	}
	loadPolicy := func(source string) ([]*policies.FieldPolicy, error) {
		if slices.Contains(policies.Presets(), source) {
			return policies.Load(source)
		}
		content, err := readFile(source)
		if err != nil {
			return nil, err
		}
		file, err := policies.Read(bytes.NewReader(content))
		return file.Policies, err
	}
	return policyReader{readFile: readFile, loadPolicy: loadPolicy}
}

// installed are the policies of the webhook in the cluster.
type installed struct {
	loadedPolicies
	deployment string
	isAuto     bool
	// custom are those from files, without the users that the settings add.
	custom []*policies.FieldPolicy
}

// loadInstalled returns nil if fieldwatch is not installed.
func loadInstalled(command *cobra.Command, config *rest.Config) (*installed, error) {
	pod, err := doctor.InstalledPolicies(command.Context(), config)
	if pod == nil {
		return nil, err
	}
	settings, err := podSettings(pod)
	if err != nil {
		return nil, err
	}
	found := &installed{deployment: pod.Deployment, isAuto: slices.Contains(settings.Policies, autoPolicy)}
	found.loadedPolicies, err = settings.load(podFiles(pod))
	if err != nil {
		return nil, err
	}
	files := slices.DeleteFunc(settings.Policies, func(source string) bool { return pod.Files[source] == "" })
	custom, err := policySettings{Policies: files}.load(podFiles(pod))
	found.custom = custom.all()
	return found, err
}

func (i *installed) String() string {
	return fmt.Sprintf("%s (%s)", i.deployment, strings.Join(i.names(), ", "))
}

// useInstalled returns the policies of a command that was given none, and a note unless they are the presets.
// The webhook's come first, so that what it allows is not reverted. The presets judge what those do not manage.
func (f *policyFlags) useInstalled(command *cobra.Command, config *rest.Config, presets *policies.Set) (*policies.Set, []string, error) {
	if !f.areDefaults() {
		return presets, nil, nil
	}
	found, err := loadInstalled(command, config)
	switch {
	case apierrors.IsForbidden(err):
		return presets, []string{"Policies: the presets. You may not read those of an installed webhook, which may allow more."}, nil
	case err != nil && !apierrors.IsNotFound(err):
		return nil, nil, fmt.Errorf("reading the installed policies: %w; --policy does without them", err)
	case found == nil:
		return presets, nil, nil
	case found.isAuto:
		return found.set(), []string{"Policies: those of the webhook " + found.String() + "."}, nil
	}
	note := "Policies: those of the webhook " + found.String() + ", and the presets for objects that those do not manage."
	if err := found.addPresets(); err != nil {
		return nil, nil, err
	}
	return policies.NewSet().WithOneOf(found.all()...), []string{note}, nil
}
