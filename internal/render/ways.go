package render

import (
	"regexp"
	"slices"

	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner/kubectl"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
)

// Gate is what it takes to tell the ways on from a preview that sets the exit code.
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

// ways are the commands that open a gate.
type ways struct {
	*Gate
	keep, spare, revert, accept    []string
	forces, revertsWhole, losesAny bool
	// needsNext and needsDeployed say which manifests a revert takes on standard input.
	needsNext, needsDeployed bool
}

// maxAcceptedPaths of one object are named. For more, the object is.
const maxAcceptedPaths = 5

func (w *ways) add(o *preview.ObjectVerdict) {
	shuts := func(verdict preview.Verdict) bool { return verdict.Shuts(w.Threshold) }
	atStake := slices.DeleteFunc(slices.Clone(o.Fields), func(f preview.FieldEffect) bool {
		return !f.Counts(w.Threshold) || (!shuts(f.Effect.Verdict()) && f.Effect != preview.Sets)
	})
	lost, isWhole := atStake, o.Fate != "" || len(atStake) == 0
	switch {
	case o.Why.Code == reason.Conflicts:
		w.forces, lost = true, o.IfForced
	case o.Verdict == preview.Fails:
		lost, atStake, isWhole = nil, o.Fields, false
	case o.Why.Code == reason.MayPrune && !o.Accepted:
	case len(atStake) == 0 && !slices.ContainsFunc(o.Standing(w.Threshold), shuts):
		return
	}
	w.losesAny = w.losesAny || o.Verdict != preview.Unknown
	if name := o.Kind + "/" + o.Name; isWhole || o.Verdict == preview.Destroys || len(lost) > maxAcceptedPaths {
		w.accept = append(w.accept, "--accept", name)
	} else {
		for _, f := range lost {
			w.accept = append(w.accept, "--accept", name+":"+f.Path)
		}
	}
	if o.Fate == "" {
		w.addRevert(o, slices.Concat(atStake, o.IfForced))
	} else if o.Fate == preview.Deleted && o.Verdict == preview.Destroys && o.Policy == "helm" {
		annotate := slices.Concat([]string{"kubectl", "annotate"}, w.naming(o), []string{"helm.sh/resource-policy=keep"})
		w.spare = append(w.spare, printable.Command(annotate...))
	}
}

func (w *ways) addRevert(o *preview.ObjectVerdict, fields []preview.FieldEffect) {
	var only []string
	isWhole := o.Why.Code == reason.ConflictsAndRefused
	for _, f := range fields {
		if !f.Rewritten && !f.Reordered && f.Effect != preview.Sets {
			only = append(only, "--only="+f.Path)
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
func (w *ways) naming(o *preview.ObjectVerdict) []string {
	words := []string{o.Key().GroupKind.String() + "/" + o.Name}
	if o.Namespace != "" {
		words = append(words, "-n", o.Namespace)
	}
	return append(words, w.Connection...)
}

// valuesFor returns the flags that say which values a revert writes. Those must not be the next manifests', which nobody has released yet.
func (w *ways) valuesFor(o *preview.ObjectVerdict) []string {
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

// waysOn writes nothing if no change of anyone's shuts the gate.
func (w *previewWriter) waysOn(objects []preview.ObjectVerdict) {
	found := ways{Gate: w.Gate}
	for i := range objects {
		found.add(&objects[i])
	}
	if len(found.accept)+len(found.revert) == 0 && !found.forces {
		return
	}
	w.begin(waysHeading, "the ways on")
	w.line(w.styled(bold, waysHeading))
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
		text = "Accept these if they are your manifests' own doing"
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

const waysHeading = "The ways on"
