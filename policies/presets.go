package policies

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/yaml"
)

var (
	//go:embed presets/*.yaml
	presetFiles embed.FS
	//go:embed common.yaml
	commonSpec []byte
)

// commonBase is what every preset starts from. A policy can extend it, and then names its own objects and owner.
const commonBase = "kubernetes"

// Presets returns the names of the built-in policies, sorted.
func Presets() []string {
	files, _ := presetFiles.ReadDir("presets") // The folder is compiled in.
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = strings.TrimSuffix(file.Name(), ".yaml")
	}
	return names
}

// Load returns the preset of that name, or else the policies in that file.
func Load(nameOrFile string) ([]*FieldPolicy, error) {
	if slices.Contains(Presets(), nameOrFile) {
		preset, err := loadPreset(nameOrFile)
		return []*FieldPolicy{preset}, err
	}
	source, err := os.Open(nameOrFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("policy %q is neither a file nor a preset (%s)", nameOrFile, strings.Join(Presets(), ", "))
	} else if err != nil {
		return nil, err
	}
	defer source.Close()
	file, err := Read(source)
	if err != nil {
		return nil, fmt.Errorf("policy %s:\n%w", nameOrFile, err)
	}
	if len(file.Bindings) > 0 {
		return nil, fmt.Errorf("policy %s: a FieldPolicyBinding takes effect only in a cluster; apply it with kubectl", nameOrFile)
	}
	return file.Policies, nil
}

// presets has each preset once it has been read, because every policy that extends one needs it.
var presets sync.Map

// loadPreset returns a copy that the caller may change.
func loadPreset(name string) (*FieldPolicy, error) {
	if preset, found := presets.Load(name); found {
		return preset.(*FieldPolicy).DeepCopy(), nil
	}
	text, err := presetFiles.ReadFile("presets/" + name + ".yaml")
	if err != nil && name != commonBase {
		return nil, err
	}
	preset, common := &FieldPolicy{}, FieldPolicySpec{}
	if err := cmp.Or(yaml.UnmarshalStrict(text, preset), yaml.UnmarshalStrict(commonSpec, &common)); err != nil {
		return nil, fmt.Errorf("preset %s: %w", name, err)
	}
	common.add(&preset.Spec)
	preset.Spec = common
	presets.Store(name, preset)
	return preset.DeepCopy(), nil
}
