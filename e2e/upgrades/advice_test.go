package upgrades

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

var (
	// printedOption is one of the ways to go on, with its commands.
	printedOption  = regexp.MustCompile(`(?m)^  (Run these|Accept).*\n(?:    .*\n)+`)
	printedCommand = regexp.MustCompile(`(?m)^    (fieldwatch|kubectl|--).*`)
	printedPath    = regexp.MustCompile(`--only=([^ ']+)`)
)

// followAdvice does as a gate that is shut says. It returns the flags that the real run then needs, and whether there was any advice.
func (s *story) followAdvice(flags []string) (_ []string, isFollowed bool) {
	gate := "fieldwatch helm " + strings.Join(s.arguments(flags), " ") + " --set=next=true"
	said := s.shell(gate).Stdout
	options := printedOption.FindAllString(said, -1)
	if len(options) == 0 {
		return flags, false
	}
	option := pick(s, options[0], options[0], options[len(options)-1]) // The first is the rarer one, if there are two.
	s.tell("followed: %s", option)
	commands := printedCommand.FindAllString(option, -1)
	if !slices.ContainsFunc(commands, func(command string) bool { return strings.Contains(command, "helm upgrade") }) {
		commands = append(commands, gate)
	}
	before := s.contents()
	result := s.shell(strings.Join(commands, "\n"))
	require.Zero(s, result.ExitCode, "%s\n%s\n%s%s", strings.Join(s.told, "\n"), said, result.Stdout, result.Stderr)
	for path, value := range s.contents() {
		if before[path] == value {
			delete(before, path)
		} else {
			before[path] = value
		}
	}
	for path := range before {
		namesIt := func(only []string) bool { return strings.Contains(path, only[1]) }
		isNamed := slices.ContainsFunc(printedPath.FindAllStringSubmatch(option, -1), namesIt)
		assert.True(s, isNamed || strings.HasSuffix(path, "resource-policy"), "%s has changed:\n%s", path, option)
	}
	s.counts["advice followed: "+strings.Fields(option)[0]]++
	if strings.Contains(option, "needs --force-conflicts") {
		flags = append(flags, "--force-conflicts")
	}
	return flags, true
}

// contents has each value of the release's objects, under its object's name and its path.
func (s *story) contents() map[string]string {
	values := map[string]string{}
	var add func(path string, value any)
	add = func(path string, value any) {
		members, isMap := value.(map[string]any)
		if !isMap {
			values[path] = fmt.Sprint(value)
		}
		for key, member := range members {
			add(path+"."+key, member)
		}
	}
	for _, o := range s.everMade {
		if live := s.live(o); live != nil {
			for _, key := range []string{"managedFields", "resourceVersion", "generation"} {
				unstructured.RemoveNestedField(live.Object, "metadata", key)
			}
			delete(live.Object, "status")
			add(o.name, live.Object)
		}
	}
	return values
}
