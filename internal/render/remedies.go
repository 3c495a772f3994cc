package render

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/fields/freetext"
	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner/kubectl"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
)

// Gate is what it takes to tell how to go on from a preview that sets the exit code.
type Gate struct {
	Threshold preview.Verdict
	// Command is the user's own. It is nil if it cannot be repeated, or may have a credential in it.
	Command []string
	// Forcing is the flag that previews the same run with its conflicts forced.
	Forcing string
	// Program is fieldwatch, and Connection has the flags that lead it and kubectl to the same cluster.
	Program    string
	Connection []string
	// RevertFlags make a revert judge as the preview did. Desired are added for an object without a last manifest.
	RevertFlags, Desired []string
}

// remedies are the commands that open a gate.
type remedies struct {
	*Gate
	keep, spare, revert, accept    []string
	forces, revertsWhole, losesAny bool
	// lacksPermission is true if a change could not be validated.
	lacksPermission bool
	// needsNext and needsDeployed say which manifests a revert takes on standard input.
	needsNext, needsDeployed bool
}

// maxAcceptedPaths of one object are named. For more, the object is.
const maxAcceptedPaths = 5

func (w *remedies) add(o *preview.ObjectVerdict) {
	isConflict := o.Findings.Has(reason.Conflicts)
	open := slices.DeleteFunc(slices.Clone(o.Findings), func(f preview.Finding) bool { return f.Gate(w.Threshold) == preview.Open })
	if len(open) == 0 {
		return
	}
	isOpen := map[string]bool{}
	for _, finding := range open {
		isOpen[finding.Path] = true
	}
	atStake := slices.DeleteFunc(slices.Clone(o.Fields), func(f preview.FieldEffect) bool { return !isOpen[f.Path] })
	switch {
	case isConflict:
		w.forces, w.losesAny = true, true
		w.addAccepts(o, pathsOf(o.IfForced))
	case o.Verdict == preview.Fails:
		atStake = o.Fields
	default:
		w.addOpen(o, open)
	}
	if o.Fate == "" {
		w.addRevert(o, slices.Concat(atStake, o.IfForced))
	} else if o.Fate == preview.Deleted && o.Verdict == preview.Destroys && o.Policy == "helm" {
		annotate := slices.Concat([]string{"kubectl", "annotate"}, w.naming(o), []string{"helm.sh/resource-policy=keep"})
		w.spare = append(w.spare, printable.Command(annotate...))
	}
}

func (w *remedies) addOpen(o *preview.ObjectVerdict, open preview.Findings) {
	var paths []string
	for _, finding := range open {
		if finding.Code == reason.NotValidated {
			w.lacksPermission = true
			continue
		}
		paths = append(paths, finding.Path)
		w.losesAny = w.losesAny || finding.Verdict != preview.Unknown
	}
	w.addAccepts(o, paths)
}

func pathsOf(fields []preview.FieldEffect) (paths []string) {
	for _, field := range fields {
		paths = append(paths, field.Path)
	}
	return paths
}

// addAccepts takes an empty path for the whole object.
func (w *remedies) addAccepts(o *preview.ObjectVerdict, paths []string) {
	name := o.Kind + "/" + o.Name
	if len(paths) > maxAcceptedPaths || slices.Contains(paths, "") {
		w.accept = append(w.accept, "--accept", name)
		return
	}
	for _, path := range paths {
		w.accept = append(w.accept, "--accept", name+":"+nameable(path))
	}
}

// nameable cuts a path before an item whose name is withheld.
func nameable(path string) string {
	path, _, _ = strings.Cut(path, freetext.WithheldItem)
	return path
}

func (w *remedies) addRun(c *preview.Component) {
	if c.Findings.Verdict() != preview.Fails && c.Findings.Gate(w.Threshold) != preview.Open && !c.Findings.Has(reason.OwnDryRunForbidden) {
		w.accept = append(w.accept, "--accept", preview.RunKind+"/"+c.Component)
		w.losesAny = w.losesAny || c.Findings.Verdict() != preview.Unknown
	}
}

func (w *remedies) addRevert(o *preview.ObjectVerdict, fields []preview.FieldEffect) {
	var only []string
	isWhole := o.Findings.Has(reason.ConflictsAndRefused)
	for _, f := range fields {
		isEdit := f.Effect != preview.Sets && f.Effect != preview.UnknownEffect && f.Effect != preview.UpdatesField
		if isEdit && !f.Rewritten && !f.Reordered {
			only = append(only, "--only="+nameable(f.Path))
			isWhole = isWhole || mayBeHalf(&f)
		}
	}
	if slices.Sort(only); len(only) == 0 {
		return
	} else if isWhole {
		only = nil
		for _, path := range o.Adopted {
			only = append(only, "--keep="+path)
		}
	}
	object := w.naming(o)
	w.keep = append(w.keep, printable.Command(slices.Concat([]string{"kubectl", "get"}, object, []string{"-o", "yaml"})...))
	if lacksValues := !o.HasLastManifest && len(w.Desired) == 0; lacksValues || o.IsUntracked {
		return
	}
	revert := slices.Concat([]string{w.Program, "revert"}, object, w.valuesFor(o), slices.Compact(only), w.RevertFlags)
	w.revertsWhole = w.revertsWhole || isWhole
	w.revert = append(w.revert, printable.Command(revert...))
}

// plainKey is the path of a key that means nothing to the keys beside it.
var plainKey = regexp.MustCompile(`^\.(data|binaryData)\.|\.metadata\.(labels|annotations)\.`)

// mayBeHalf is true of an addition or a removal that may be one half of a replacement, as of a port.
func mayBeHalf(f *preview.FieldEffect) bool {
	return f.Effect != preview.Resets && f.Effect != preview.Conflicts && !plainKey.MatchString(f.Path)
}

// naming returns the arguments that lead kubectl or fieldwatch to an object.
func (w *remedies) naming(o *preview.ObjectVerdict) []string {
	words := []string{o.Key().GroupKind.String() + "/" + o.Name}
	if o.Namespace != "" {
		words = append(words, "-n", o.Namespace)
	}
	return append(words, w.Connection...)
}

// valuesFor returns the flags that say which values a revert writes. Those must not be the next manifests', which nobody has released yet.
func (w *remedies) valuesFor(o *preview.ObjectVerdict) []string {
	switch {
	case o.HasLastManifest && o.Policy == kubectl.Preset:
		return []string{"--now", "--policy=" + kubectl.Preset}
	case o.HasLastManifest:
		return []string{"--now"}
	case o.IsRunByPeople:
		// It hands the fields over, and the run then resets them.
		w.needsNext = w.needsNext || slices.Contains(w.Desired, "--desired=-")
		return w.Desired
	default:
		w.needsDeployed = true
		return []string{"--now", "--desired=-"}
	}
}

// remedies writes nothing if there is none.
func (w *previewWriter) remedies(previews *preview.Previews) {
	found := remedies{Gate: w.Gate}
	for i := range previews.Components {
		found.addRun(&previews.Components[i])
	}
	for i := range previews.Objects {
		found.add(&previews.Objects[i])
	}
	if len(found.accept)+len(found.revert) == 0 && !found.forces && !found.lacksPermission {
		return
	}
	w.begin(remediesHeading, "the remedies")
	w.line(w.styled(bold, remediesHeading))
	way := func(text string, commands ...string) {
		if len(commands) > 0 {
			w.line("  ", text)
		}
		for _, command := range commands {
			w.line("    ", command)
		}
	}
	way("Keep the change: put the live values into your chart or manifests. This shows them:", found.keep...)
	way("Keep the data: have Helm leave the object behind:", found.spare...)
	flags, text := found.accept, "Accept the loss"
	if !found.losesAny {
		text = "Accept what could not be checked, if you know it to be right"
	}
	if found.lacksPermission {
		w.line("  Have the changes validated: run the gate as a user who may make them. It only makes dry runs.")
		flags = append(flags, "--allow-unvalidated")
	}
	if found.forces {
		flags, text = append([]string{found.Forcing}, flags...), text+", and give the real run --force-conflicts"
	}
	switch {
	case len(flags) == 0:
	case found.Command == nil:
		way(text+". Add this to the command:", printable.Command(flags...))
	default:
		way(text+":", printable.Command(slices.Concat(found.Command, flags)...))
	}
	text = "Revert the change"
	if found.revertsWhole {
		text += ", and where there is no --only, the object's other edits too, but for those that --keep names"
	}
	if found.needsNext {
		text += ". Pipe the same manifests in"
	}
	if found.needsDeployed {
		text += ". With --now, pipe in the manifests that are deployed, and not the next ones, because it writes their values"
	}
	way(text+":", found.revert...)
}

const remediesHeading = "To go on, do one of these:"
