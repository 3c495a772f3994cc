package main

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/fieldwatch/fieldwatch/policies"
)

const (
	defaultPolicy = "kyma"
	// autoPolicy stands for all the presets.
	autoPolicy = "auto"
)

// policyFlags are shared by the commands that judge.
type policyFlags struct {
	sources    []string
	ownerUsers []string
	// settingsFile stands for the other two, where a flag is too fixed: a pod's arguments cannot change while it runs.
	settingsFile string
	// optIn are the selectors whose labels anyone may add to an object.
	optIn []labels.Selector
	// isGiven reports whether a flag was set, and so has more than its default.
	isGiven func(flag string) bool
}

// policySettings is the content of --policy-settings.
type policySettings struct {
	Policies   []string `json:"policies"`
	OwnerUsers []string `json:"ownerUsers"`

	optInLabels []string
}

// policyReader is a way to read the files that the flags name.
type policyReader struct {
	readFile   func(name string) ([]byte, error)
	loadPolicy func(source string) ([]*policies.FieldPolicy, error)
}

var localFiles = policyReader{readFile: os.ReadFile, loadPolicy: policies.Load}

func (f *policyFlags) addTo(command *cobra.Command, byDefault string) {
	flags := command.Flags()
	flags.StringArrayVar(&f.sources, "policy", []string{byDefault},
		"a preset's `name`, auto for all presets, or a policy file, for objects that no binding matches (repeatable)")
	flags.StringArrayVar(&f.ownerUsers, "owner-user", nil,
		"a user that an owner authenticates as, as `POLICY=USER`, or as USER for each --policy (repeatable)")
	flags.StringVar(&f.settingsFile, "policy-settings", "",
		"a `file` with the lists policies and ownerUsers, which add to --policy and --owner-user")
	f.isGiven = flags.Changed
	_ = command.RegisterFlagCompletionFunc("policy", completePolicy) // The flag is there.
}

// areDefaults is true if no flag names a policy.
func (f *policyFlags) areDefaults() bool {
	return f.settingsFile == "" && !f.isGiven("policy")
}

func (f *policyFlags) load() (loadedPolicies, error) { return f.loadWith(localFiles) }

func (f *policyFlags) loadWith(reader policyReader) (loadedPolicies, error) {
	settings, err := f.settings(reader)
	if err != nil {
		return loadedPolicies{}, err
	}
	return settings.load(reader)
}

// settings joins the flags and the file, whose own file names start from its folder.
func (f *policyFlags) settings(reader policyReader) (settings policySettings, err error) {
	if f.settingsFile != "" {
		text, err := reader.readFile(f.settingsFile)
		if err == nil {
			err = yaml.UnmarshalStrict(text, &settings)
		}
		if err == nil && len(settings.Policies) == 0 && !f.isGiven("policy") {
			err = errors.New("it lists no policies")
		}
		if err != nil {
			return settings, fmt.Errorf("--policy-settings %s: %w", f.settingsFile, err)
		}
	}
	for i, source := range settings.Policies {
		if !isPreset(source) && !filepath.IsAbs(source) {
			settings.Policies[i] = path.Join(path.Dir(filepath.ToSlash(f.settingsFile)), source)
		}
	}
	if f.settingsFile == "" || f.isGiven("policy") {
		settings.Policies = slices.Concat(f.sources, settings.Policies)
	}
	settings.OwnerUsers = slices.Concat(f.ownerUsers, settings.OwnerUsers)
	for _, selector := range f.optIn {
		settings.optInLabels = append(settings.optInLabels, policies.OptInLabelsOf(selector)...)
	}
	return settings, nil
}

// digest lets doctor see whether a pod has taken up its files. It does not depend on the folder that they are in.
func (s policySettings) digest(reader policyReader) string {
	hash := sha256.New()
	for _, source := range s.Policies {
		var content []byte
		if !isPreset(source) {
			content, _ = reader.readFile(source) // Loading says what is wrong.
		}
		fmt.Fprintf(hash, "%q %q\n", filepath.Base(source), content)
	}
	fmt.Fprintf(hash, "%q", s.OwnerUsers)
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

func isPreset(source string) bool {
	return source == autoPolicy || slices.Contains(policies.Presets(), source)
}
