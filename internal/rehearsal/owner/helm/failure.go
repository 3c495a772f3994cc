package helm

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/fields/freetext"
	"github.com/fieldwatch/fieldwatch/internal/reason"
)

const (
	usageWords = `unknown (?:shorthand )?flag: [\w' -]+|for "[\w, -]+" flag|flag needs an argument|requires \d arguments|bad flag syntax`
	// outageWords are for the API server, and for wherever the chart or the values come from.
	outageWords = `cluster unreachable|connection (?:refused|reset)|i/o timeout|deadline exceeded|TLS handshake|no such host|` +
		`server misbehaving|": (?:unexpected )?EOF|\b(?:429 Too Many Requests|50\d (?:Internal|Bad|Service|Gateway))`
	forbiddenWords = `is forbidden: User "[^"]*" cannot \w+ resource "[\w/]+"`
	// placeWords name a template, and perhaps a line.
	placeWords = `[\w./-]+/templates/[\w./-]+(?::\d+)*`
)

var (
	isMisuse     = regexp.MustCompile(usageWords).MatchString
	isOutage     = regexp.MustCompile(outageWords).MatchString
	isForbidden  = regexp.MustCompile(forbiddenWords).MatchString
	isOfTemplate = regexp.MustCompile(placeWords + `|values don't meet`).MatchString
	isOfLookup   = regexp.MustCompile(`error calling lookup`).MatchString
)

// failureOf returns an error for a refusal that says nothing about the upgrade.
func (d DryRun) failureOf(ctx context.Context, refused *refusal) (reason.Reason, error) {
	isChartsOwn := isOfTemplate(refused.message) && !isOfLookup(refused.message)
	why := reason.Reason{Code: reason.OwnDryRunFails, Message: d.shown(ctx, refused.message), Gist: gistOf(refused.message)}
	switch {
	case isChartsOwn:
	case isMisuse(refused.message):
		return why, errors.New("the arguments are not valid for Helm: " + why.Message)
	case refused.isAfterOutage, isOutage(refused.message):
		return why, errors.New("a request of Helm's failed, so nothing is known about the upgrade: " + why.Message)
	case isForbidden(refused.message):
		why.Code = reason.OwnDryRunForbidden
	}
	return why, nil
}

// shown returns Helm's message without the values, if all that it could quote is known, and otherwise its gist.
func (d DryRun) shown(ctx context.Context, message string) string {
	texts, areAll := d.quotableTexts(ctx)
	switch {
	case !areAll:
		return gistOf(message)
	case d.ShowsValues:
		return message
	}
	if start := computedText.FindStringIndex(message); start != nil {
		chart, _ := d.chart() // It has been read for the texts.
		message = message[:start[1]] + withOnlyWordsOf(chart, message[start[1]:])
	}
	return texts.Scrub(message)
}

var (
	// computedText starts what a template has put together. That may have a value in any encoding, or a part of one.
	computedText = regexp.MustCompile(`execution error at \(.*?\): |error calling (?:fail|required|must\w+|from\w+|b\d\ddec): `)
	messageWord  = regexp.MustCompile(`\S+`)
)

// withOnlyWordsOf withholds each word that no template has as it stands.
func withOnlyWordsOf(chart chartFiles, text string) string {
	return messageWord.ReplaceAllStringFunc(text, func(word string) string {
		if chart.anyTemplateHas(regexp.MustCompile(regexp.QuoteMeta(strings.ToValidUTF8(strings.Trim(word, `.,:;"'()`), "?")))) {
			return word
		}
		return freetext.Withheld
	})
}

var (
	// chartsOwnText is what follows the place of a `fail` or a `required`.
	chartsOwnText = regexp.MustCompile(`(?s)(execution error at \(.*?\)).*`)
	// valuelessPhrases are the parts of Helm's messages that quote only names.
	valuelessPhrases = regexp.MustCompile(strings.Join([]string{
		usageWords, outageWords, forbiddenWords, placeWords,
		`\bline \d+`,
		`(?:execution|YAML parse|parse) error|error calling \w+|function "\w+" not defined|nil pointer evaluating|wrong type for value`,
		`error converting YAML to JSON|failed to parse|failed parsing --set[\w-]* data`,
		`values don't meet the specifications of the schema|at '/[\w/.-]*'`,
		`no matches for kind "\w+" in version "[\w./-]+"|error validating data|unknown field "[\w.-]+"`,
		`\w+ "[\w.:-]+" in namespace "[\w.-]*" exists and cannot be imported into the current release`,
		`another operation \S+ is in progress|has no deployed releases|release name is invalid|chart requires kubeVersion`,
		`missing in charts/ directory|error while running post render|Chart.yaml file is missing`,
		`^open [\w./ -]+: [a-z ]+$|^(?:path|repo|chart) [\w"./ -]+ not found|failed to download|\b40[134] [A-Z][a-z]+(?: Found)?`,
		`(?m:^panic\b)`,
	}, "|"))
)

const maxPhrases = 8

// gistOf keeps only the place and the kind of a failure.
func gistOf(message string) string {
	const advice = " may quote a credential. To read it, run the same `helm upgrade` with --dry-run=server."
	phrases := slices.Compact(valuelessPhrases.FindAllString(chartsOwnText.ReplaceAllString(message, "$1"), maxPhrases))
	if len(phrases) == 1 && phrases[0] == message {
		return message
	} else if len(phrases) == 0 {
		return "Its message" + advice
	}
	return strings.Join(phrases, ": ") + ". The rest of the message" + advice
}
