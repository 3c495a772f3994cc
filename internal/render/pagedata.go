package render

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/report"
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

func about(o *report.Object, who report.Who, cells ...string) []string {
	return append(cells, "cluster", o.ClusterLabel(), "component", o.Component, "object", o.Label(), "user", who.User, "manager", who.Manager)
}

// pageDataOf returns JSON that is safe inside a script element.
func pageDataOf(r *report.Report) (string, error) {
	d := pageData{Tables: map[string]map[string][]int{}, places: map[string]int{}}
	owners := map[string]string{}
	for _, owner := range r.Owners {
		owners[owner.Policy] = ", owner: " + owner.Description
	}
	for i := range r.Groups {
		group := &r.Groups[i]
		d.add("groups", "of", strconv.Itoa(group.Of))
		for _, f := range group.Findings {
			d.add("findings", about(f.Object, f.Who, "group", strconv.Itoa(i), "module", group.Module, "kind", f.Kind, "policy", "policy "+f.Policy+owners[f.Policy],
				"path", subject(f.Path), "deed", deed(f), "values", values(f.Old, f.New), "outlook", string(f.Outlook),
				"writes", writesOf(f), "last", cellTime(f.Last), "evidence", evidenceOf(f))...)
		}
	}
	for _, p := range r.Paused {
		d.add("paused", about(p.Object, p.Who, "since", cellTime(p.Since))...)
	}
	for _, p := range r.Pauses {
		d.add("pauses", about(p.Object, p.Who, "event", string(p.Event), "pausedBy", p.PausedBy, "times", strconv.Itoa(p.Count), "last", cellTime(p.Last))...)
	}
	for i := range r.Clusters {
		c := &r.Clusters[i]
		d.add("clusters", "cluster", c.Label(), "state", stateOf(c), "first", cellTime(c.First), "last", cellTime(c.Last), "scan", cellTime(c.LatestScan))
	}
	encoded, err := json.Marshal(&d, jsontext.EscapeForHTML(true), json.Deterministic(true))
	return string(encoded), err
}

func writesOf(f *report.Finding) string {
	if f.Count < 2 {
		return ""
	}
	return printable.Count(f.Count, "write") + " since " + cellTime(f.First)
}

func evidenceOf(f *report.Finding) string {
	if f.Quieted {
		return "The new policy would quiet this. " + strings.Join(f.Evidence, " ")
	}
	return strings.Join(f.Evidence, " ")
}

func stateOf(c *report.Cluster) string {
	var faults []string
	if c.Silent {
		faults = append(faults, "went silent")
	}
	if c.Dropped > 0 {
		faults = append(faults, "dropped "+printable.Count(c.Dropped, "record"))
	}
	if c.LatestScan.IsZero() {
		faults = append(faults, "never scanned")
	}
	return cmp.Or(strings.Join(faults, ", "), "no gap seen")
}
