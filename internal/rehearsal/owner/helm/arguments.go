package helm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Arguments are those of a `helm upgrade`, as its user types them.
type Arguments struct {
	options []option
}

// option is a flag, whose name has the dashes, or else a word that is no flag, which has only a value.
type option struct {
	name, value string
	hasValue    bool
}

// valued are the flags whose value may be the next word. The value of a newer one keeps its place behind it.
var valued = strings.Fields(`--burst-limit --ca-file --cert-file --color --colour --content-cache --description --history-max --key-file
	--keyring --kube-apiserver --kube-as-group --kube-as-user --kube-ca-file --kube-context --kube-tls-server-name --kube-token --kubeconfig
	--labels --namespace --output --password --post-renderer --post-renderer-args --qps --registry-config --repo --repository-cache
	--repository-config --server-side --set --set-file --set-json --set-literal --set-string --timeout --username --values --version`)

var shorthands = map[byte]string{'f': "--values", 'h': "--help", 'i': "--install", 'l': "--labels", 'n': "--namespace", 'o': "--output"}

// ParseArguments takes the further flags that have a value, which are the caller's own.
func ParseArguments(words []string, ownValued ...string) (*Arguments, error) {
	a := &Arguments{}
	for i := 0; i < len(words); i++ {
		switch word := words[i]; {
		case word == "--":
			return a, a.addPlain(words[i+1:])
		case len(word) < 2 || word[0] != '-':
			a.options = append(a.options, option{value: word, hasValue: true})
		default:
			a.options = append(a.options, optionsIn(word)...)
		}
		last := &a.options[len(a.options)-1]
		if last.hasValue || !slices.Contains(slices.Concat(valued, ownValued), last.name) {
			continue
		}
		if i++; i == len(words) {
			return nil, fmt.Errorf("%s needs a value", last.name)
		}
		last.value, last.hasValue = words[i], true
	}
	return a, nil
}

// addPlain takes the words behind "--". That one is not passed on, because a flag could take it for its value.
func (a *Arguments) addPlain(words []string) error {
	for _, word := range words {
		if strings.HasPrefix(word, "-") {
			return errors.New("a flag follows --, where Helm takes only the release and the chart")
		}
		a.options = append(a.options, option{value: word, hasValue: true})
	}
	return nil
}

// optionsIn splits a word such as --set=a=b, -nshop or -if.
func optionsIn(word string) (options []option) {
	for !strings.HasPrefix(word, "--") && len(word) > 1 && shorthands[word[1]] != "" {
		name, rest := shorthands[word[1]], word[2:]
		if rest == "" || rest[0] == '=' || slices.Contains(valued, name) {
			return append(options, option{name: name, value: strings.TrimPrefix(rest, "="), hasValue: rest != ""})
		}
		options, word = append(options, option{name: name}), "-"+rest
	}
	name, value, hasValue := strings.Cut(word, "=")
	return append(options, option{name: name, value: value, hasValue: hasValue})
}

// String is one word, so that no value can pass for a flag.
func (o option) String() string {
	if o.hasValue && o.name != "" {
		return o.name + "=" + o.value
	}
	return o.name + o.value
}

// Take removes some flags, and returns them as words.
func (a *Arguments) Take(isTaken func(name string) bool) (words []string) {
	a.options = slices.DeleteFunc(a.options, func(o option) bool {
		if isTaken(o.name) {
			words = append(words, o.String())
		}
		return isTaken(o.name)
	})
	return words
}

// Values returns those of a flag, in order.
func (a *Arguments) Values(name string) (values []string) {
	for _, o := range a.options {
		if o.name == name && o.hasValue {
			values = append(values, o.value)
		} else if o.name == name {
			values = append(values, "true")
		}
	}
	return values
}

// Items is Values for a flag that takes a list with commas.
func (a *Arguments) Items(name string) []string {
	return strings.FieldsFunc(strings.Join(a.Values(name), ","), func(r rune) bool { return r == ',' })
}

func (a *Arguments) isOn(names ...string) (isOn bool) {
	for _, o := range a.options {
		if slices.Contains(names, o.name) {
			value, _ := strconv.ParseBool(o.value) // Helm refuses any other text.
			isOn = value || !o.hasValue
		}
	}
	return isOn
}

// Release is empty if there is no such argument.
func (a *Arguments) Release() string {
	return cmp.Or(a.Values("")...)
}

// Chart is empty if there is no such argument.
func (a *Arguments) Chart() string {
	if plain := a.Values(""); len(plain) > 1 {
		return plain[1]
	}
	return ""
}

// only returns some of the flags, as words.
func (a *Arguments) only(names ...string) []string {
	return (&Arguments{options: slices.Clone(a.options)}).Take(func(name string) bool { return slices.Contains(names, name) })
}

func (a *Arguments) flags() Flags {
	return Flags{
		Replaces: a.isOn("--force", "--force-replace"), ForcesConflicts: a.isOn("--force-conflicts"), TakesOwnership: a.isOn("--take-ownership"),
		SkipsHooks: a.isOn("--no-hooks"), CreatesNamespace: a.isOn("--create-namespace"), SkipsCRDs: a.isOn("--skip-crds"),
	}
}

// words returns the arguments without some flags. They follow the caller's own flags, and so can swallow none of those.
func (a *Arguments) words(without ...string) (words []string) {
	for _, o := range a.options {
		if !slices.Contains(without, o.name) {
			words = append(words, o.String())
		}
	}
	return words
}

// labels leaves out those that an upgrade removes.
func (a *Arguments) labels() map[string]string {
	labels := map[string]string{}
	for _, pair := range a.Items("--labels") {
		if key, value, isPair := strings.Cut(pair, "="); isPair && value != "null" {
			labels[key] = value
		}
	}
	return labels
}
