package policies

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

var (
	//go:embed presets/*.yaml
	presetFiles embed.FS
	//go:embed kubernetes-rules.yaml
	kubernetesRules []byte
)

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
		return loadPreset(nameOrFile)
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

func loadPreset(name string) ([]*FieldPolicy, error) {
	text, err := presetFiles.ReadFile("presets/" + name + ".yaml")
	if err != nil {
		return nil, err
	}
	file, err := Read(bytes.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("preset %s: %w", name, err)
	}
	var shared []Rule
	if err := yaml.UnmarshalStrict(kubernetesRules, &shared); err != nil {
		return nil, fmt.Errorf("preset %s: %w", name, err)
	}
	file.Policies[0].Spec.Allow = append(shared, file.Policies[0].Spec.Allow...)
	return file.Policies, nil
}
