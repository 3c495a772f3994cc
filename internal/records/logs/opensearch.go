package logs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	defaultIndex = "fieldwatch-*"
	pageSize     = 2000
	// keepAlive is how long the server keeps its place between two pages.
	keepAlive = "5m"
)

// OpenSearch is an index of records.
type OpenSearch struct {
	// URL ends in the index or a pattern of indices, or else means fieldwatch-*.
	URL                string
	Username, Password string
	// CA, in PEM, replaces the system's.
	CA []byte
	// Timeout bounds each request. Zero means five minutes.
	Timeout time.Duration
	Query   Query
}

// page is one answer of a scroll.
type page struct {
	ScrollID string `json:"_scroll_id"`
	TimedOut bool   `json:"timed_out"`
	Shards   *struct {
		Total      int `json:"total"`
		Successful int `json:"successful"`
		Failed     int `json:"failed"`
	} `json:"_shards"`
	Hits struct {
		Total struct {
			Value    int    `json:"value"`
			Relation string `json:"relation"`
		} `json:"total"`
		Hits []struct {
			Source jsontext.Value `json:"_source"`
		} `json:"hits"`
	} `json:"hits"`
}

// Read returns an error only for settings that cannot work. An index that was not read whole is among the result's Unread.
func (o OpenSearch) Read(ctx context.Context, found func(FoundRecord)) (Result, error) {
	client, index, err := o.connect()
	if err != nil {
		return Result{}, err
	}
	defer client.http.CloseIdleConnections()
	var result Result
	records := 0
	err = client.scroll(ctx, index, o.Query, func(current *page) {
		var sources bytes.Buffer
		for _, hit := range current.Hits.Hits {
			sources.Write(append(hit.Source, '\n'))
		}
		skips, _ := Read(&sources, func(entry FoundRecord) { // A buffer never fails.
			records++
			found(entry)
		})
		result.Add(skips)
	})
	result.addSource("the OpenSearch index "+index, records, err)
	return result, nil
}

type scrollRequest struct {
	ID        string `json:"scroll_id"`
	KeepAlive string `json:"scroll,omitzero"`
}

// scroll fails unless it has visited every document that matches. It goes by their
// count, and not by terminated_early, which OpenSearch 1.x sets on a healthy scroll.
func (c *openSearchClient) scroll(ctx context.Context, index string, query Query, visit func(*page)) error {
	var current page
	defer func() { c.clearScroll(ctx, current.ScrollID) }()
	search := "/" + url.PathEscape(index) + "/_search?allow_partial_search_results=false&scroll=" + keepAlive
	err := c.send(ctx, http.MethodPost, search, query.body(), &current)
	total, read := current.Hits.Total.Value, 0
	for err == nil {
		if err := current.fault(); err != nil {
			return err
		}
		visit(&current)
		read += len(current.Hits.Hits)
		if read == total {
			return nil
		}
		if read > total || len(current.Hits.Hits) == 0 {
			return fmt.Errorf("it sent %d of %d documents", read, total)
		}
		current = page{ScrollID: current.ScrollID}
		err = c.send(ctx, http.MethodPost, "/_search/scroll", scrollRequest{ID: current.ScrollID, KeepAlive: keepAlive}, &current)
	}
	return err
}

func (c *openSearchClient) clearScroll(ctx context.Context, id string) {
	if id != "" {
		_, _ = c.sendOnce(ctx, http.MethodDelete, "/_search/scroll", scrollRequest{ID: id}, &struct{}{}) // It expires by itself too.
	}
}

func (p *page) fault() error {
	switch {
	case p.Shards == nil:
		return errors.New("the answer is no search result")
	case p.Shards.Total == 0:
		return errors.New("no index has that name")
	case p.TimedOut || p.Hits.Total.Relation == "gte":
		return errors.New("the search ended early, so the answer is partial")
	case p.Shards.Failed > 0 || p.Shards.Successful < p.Shards.Total:
		return fmt.Errorf("only %d of %d shards answered", p.Shards.Successful, p.Shards.Total)
	default:
		return nil
	}
}
