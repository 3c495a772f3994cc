package logs

import (
	"strings"
	"time"
)

// Query is the filters that a store can apply without losing any evidence for what is shown.
type Query struct {
	// Clusters and Namespaces are patterns.
	Clusters, Namespaces []string
	Since, Until         time.Time
}

// clause is a part of OpenSearch's query language, whose keys are the names of fields.
type clause map[string]any

func (q Query) body() clause {
	// A document that only wraps a record has the shipper's keys, which may have the same names.
	isWrapper := anyOf(lacking("schema"), lacking("event"))
	filters := []clause{}
	if len(q.Clusters) > 0 {
		// A record without the name may be joined to the cluster by its ID or its object.
		filters = append(filters, anyOf(matching("cluster", q.Clusters), matching("clusterID", q.Clusters), lacking("cluster"), isWrapper))
	}
	if len(q.Namespaces) > 0 {
		filters = append(filters, anyOf(matching("namespace", q.Namespaces), lacking("kind"), isWrapper))
	}
	if !q.Since.IsZero() || !q.Until.IsZero() {
		filters = append(filters, anyOf(q.within("time"), allOf(lacking("time"), anyOf(q.within("@timestamp"), lacking("@timestamp")))))
	}
	return clause{"size": pageSize, "sort": []string{"_doc"}, "track_total_hits": true, "query": allOf(filters...)}
}

// within is a little wide, because an index has only milliseconds.
func (q Query) within(field string) clause {
	bounds := clause{"format": "epoch_millis"}
	if !q.Since.IsZero() {
		bounds["gte"] = q.Since.UnixMilli() - 1
	}
	if !q.Until.IsZero() {
		bounds["lte"] = q.Until.UnixMilli() + 1
	}
	return clause{"range": clause{field: bounds}}
}

// matching also works on an index that was made without our template, where the exact text is under FIELD.keyword.
func matching(field string, patterns []string) clause {
	var options []clause
	for _, pattern := range patterns {
		escaped := strings.NewReplacer(`\`, `\\`, `?`, `\?`).Replace(pattern)
		options = append(options, clause{"wildcard": clause{field: escaped}}, clause{"wildcard": clause{field + ".keyword": escaped}})
	}
	return anyOf(options...)
}

func lacking(field string) clause {
	return clause{"bool": clause{"must_not": clause{"exists": clause{"field": field}}}}
}

func anyOf(clauses ...clause) clause {
	return clause{"bool": clause{"should": clauses, "minimum_should_match": 1}}
}

func allOf(clauses ...clause) clause {
	return clause{"bool": clause{"filter": clauses}}
}
