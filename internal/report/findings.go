package report

import (
	"cmp"
	"fmt"

	"github.com/fieldwatch/fieldwatch/analysis"
)

func (j *join) findings() []Finding {
	var findings []Finding
	for _, key := range j.keys {
		if key.whole == "" {
			findings = append(findings, j.fieldFinding(key))
		} else {
			findings = append(findings, j.wholeFindings(key)...)
		}
	}
	return append(append(findings, j.scanFindings()...), j.reclaimFindings()...)
}

func (j *join) findingOf(key writeKey) Finding {
	w := j.writes[key]
	return Finding{
		Object: j.object, Path: key.path, Who: key.Who, Change: cmp.Or(key.whole, w.latest.change), Allowed: key.allowed,
		Reason: w.latest.reason, Overlap: w.latest.overlap, PropagationPolicy: w.latest.propagation, Span: w.span(),
	}
}

func (j *join) fieldFinding(key writeKey) Finding {
	finding := j.findingOf(key)
	j.assess(&finding, key)
	return finding
}

// scanFindings returns what the scan shows and no logged write to that field explains.
func (j *join) scanFindings() []Finding {
	var findings []Finding
	if j.scan != nil && j.scan.Status == analysis.Untracked {
		finding := Finding{Object: j.object, Who: Who{unknownName, unknownName}, Change: untracked, Overlap: analysis.UnknownOverlap}
		finding.conclude(Unknown, "It had no managedFields in the scan at %s.", momentOf(j.scan))
		findings = append(findings, finding)
	}
	for _, s := range j.survivors {
		if s.setter != nil && s.setter.whole == "" {
			continue
		}
		finding := Finding{Object: j.object, Path: s.field.Path, Who: Who{s.manager.Name, unknownName}, Change: held, Overlap: s.field.Overlap}
		if s.setter != nil {
			finding.User = s.setter.User
			finding.note("%s created the object at %s.", s.setter.Who, j.writes[*s.setter].last)
		} else {
			finding.note("No logged write set it.")
		}
		if reclaims := j.reclaimsOf(s.field.Path); reclaims.count > 0 && momentOf(j.scan).precedes(reclaims.last) {
			finding.conclude(Reclaimed, "The owner took it back at %s, after the scan.", reclaims.last)
		} else {
			j.assessSurvivor(&finding, s)
		}
		findings = append(findings, finding)
	}
	return findings
}

// reclaimFindings returns the fields of which only the owner's answer was logged.
func (j *join) reclaimFindings() []Finding {
	covered := map[string]bool{}
	for path := range j.onPath {
		for _, around := range enclosing(path) {
			covered[around] = true
		}
	}
	for _, s := range j.survivors {
		covered[s.field.Path] = true
	}
	var findings []Finding
	for from, seen := range j.reclaims {
		if from.manager == anyManager || covered[from.path] {
			continue
		}
		finding := Finding{Object: j.object, Path: from.path, Who: Who{from.manager, unknownName}, Change: held}
		finding.conclude(Reclaimed, "The owner took it back at %s.", seen.last)
		if seen.last.time.Sub(seen.first.time) >= retryWindow {
			finding.conclude(Fight, "It had already done so at %s.", seen.first)
		}
		finding.note("No logged write names this field.")
		findings = append(findings, finding)
	}
	return findings
}

func (f *Finding) note(format string, args ...any) {
	f.Evidence = append(f.Evidence, fmt.Sprintf(format, args...))
}

func (f *Finding) conclude(outlook Outlook, format string, args ...any) {
	f.Outlook = outlook
	f.note(format, args...)
}
