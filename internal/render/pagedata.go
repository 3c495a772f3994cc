package render

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/records/outlook"
	"github.com/fieldwatch/fieldwatch/internal/records/report"
)

// pageData has each table as columns of places in Texts, because nearly all of a fleet's texts repeat.
type pageData struct {
	Texts  []string                    `json:"texts"`
	Tables map[string]map[string][]int `json:"tables"`

	places map[string]int
}

// add takes a row as the names and texts of its cells in turn.
func (d *pageData) add(table string, cells ...string) {
	if d.Tables[table] == nil {
		d.Tables[table] = map[string][]int{}
	}
	for i := 0; i < len(cells); i += 2 {
		place, found := d.places[cells[i+1]]
		if !found {
			place, d.places[cells[i+1]] = len(d.Texts), len(d.Texts)
			d.Texts = append(d.Texts, printable.Text(cells[i+1]))
		}
		d.Tables[table][cells[i]] = append(d.Tables[table][cells[i]], place)
	}
}

func about(o *report.ObjectRef, who outlook.Who, cells ...string) []string {
	return append(cells,
		"cluster", o.ClusterChoice(),
		"component", o.Component,
		"object", o.Label(),
		"user", who.User,
		"manager", who.Manager,
	)
}

// pageDataOf returns JSON that is safe inside a script element.
func pageDataOf(r *report.Report) (string, error) {
	d := pageData{Tables: map[string]map[string][]int{}, places: map[string]int{}}
	owners := map[string]string{}
	for _, owner := range r.Owners {
		owners[owner.Policy] = ", owner: " + owner.Description
	}
	for i := range r.Groups {
		d.addGroup(&r.Groups[i], owners)
	}
	for _, p := range r.Paused {
		d.add("paused", about(p.ObjectRef, p.Who, "since", cellTime(p.Since))...)
	}
	for _, p := range r.Pauses {
		d.add("pauses", about(p.ObjectRef, p.Who,
			"event", string(p.Event),
			"pausedBy", p.PausedBy,
			"times", strconv.Itoa(p.Count),
			"last", cellTime(p.Last),
		)...)
	}
	for i := range r.Clusters {
		d.addCluster(&r.Clusters[i])
	}
	d.addModules(r)
	encoded, err := json.Marshal(&d, jsontext.EscapeForHTML(true), json.Deterministic(true))
	return string(encoded), err
}

// idOf stays the same when the report is made again, so that a link to a group keeps its meaning.
func idOf(group *report.Group) string {
	hash := sha256.Sum256(fmt.Appendf(nil, "%q", []string{
		group.Policy,
		group.Kind,
		group.Namespace,
		group.Name,
		group.Path,
		group.Manager,
	}))
	return hex.EncodeToString(hash[:6])
}

func (d *pageData) addGroup(group *report.Group, owners map[string]string) {
	id := idOf(group)
	d.add("groups",
		"id", id,
		"object", shortName(group.Kind, group.Namespace, group.Name),
		"name", group.Name,
		"place", strings.TrimSuffix(shortName(group.Kind, group.Namespace, ""), "/"),
		"path", subject(group.Path),
		"manager", group.Manager,
		"module", group.Module,
		"of", strconv.Itoa(group.Of),
	)
	for _, f := range group.Findings {
		d.add("findings", about(f.ObjectRef, f.Who,
			"group", id,
			"clusterNumber", strconv.Itoa(f.ClusterNumber()),
			"users", usersOf(f),
			"kind", f.Kind,
			"policy", "policy "+f.Policy+owners[f.Policy],
			"path", subject(f.Path),
			"deed", deed(f),
			"values", values(f.Old, f.New),
			"outlook", string(f.Outlook),
			"writes", writesOf(f),
			"last", cellTime(f.Last),
			"evidence", evidenceOf(f),
		)...)
	}
}

// usersOf returns a JSON list of the users that an audit log names, or "" if the finding has just its own.
func usersOf(f *report.ListedFinding) string {
	if f.Attribution == nil || f.SoleUser() != "" || len(f.Users) == 0 {
		return ""
	}
	names := make([]string, len(f.Users))
	for i, user := range f.Users {
		names[i] = printable.Text(user)
	}
	encoded, _ := json.Marshal(names) // Printable texts always encode.
	return string(encoded)
}

func (d *pageData) addCluster(c *report.Cluster) {
	d.add("clusters",
		"cluster", c.Label(),
		"state", stateOf(c),
		"first", cellTime(c.First),
		"last", cellTime(c.Last),
		"scan", cellTime(c.LatestScan),
	)
}

// addModules lists the other names by which the command's --component picks each component.
func (d *pageData) addModules(r *report.Report) {
	components, choices := map[string]bool{}, map[string]bool{}
	for i := range r.Groups {
		choices[r.Groups[i].Module] = true
	}
	for _, f := range r.Findings {
		components[f.Component] = true
	}
	for _, p := range r.Paused {
		components[p.Component] = true
	}
	for _, p := range r.Pauses {
		components[p.Component] = true
	}
	for _, component := range slices.Sorted(maps.Keys(components)) {
		for _, module := range report.ModulesOf(component) {
			if choices[module] || components[module] {
				d.add("modules", "component", component, "module", module)
			}
		}
	}
}

func writesOf(f *report.ListedFinding) string {
	if f.Count < 2 {
		return ""
	}
	return printable.Count(f.Count, "write") + " since " + cellTime(f.First)
}

func evidenceOf(f *report.ListedFinding) string {
	if f.Quieted {
		return "The new policy would quiet this. " + strings.Join(f.Evidence, " ")
	}
	return strings.Join(f.Evidence, " ")
}

func stateOf(c *report.Cluster) string {
	var faults []string
	for _, fault := range clusterFaults {
		if fault.applies(c) {
			faults = append(faults, fault.words)
		}
	}
	return cmp.Or(strings.Join(faults, ", "), "no gap seen")
}
