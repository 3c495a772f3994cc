package logs

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/opensearch-project/opensearch-go/v4/opensearchtransport"
)

const (
	defaultIndex = "fieldwatch-*"
	pageSize     = 2000
	// keepAlive is how long the server keeps its place between two pages.
	keepAlive   = "5m"
	pageTimeout = 5 * time.Minute
)

// OpenSearch is an index of records.
type OpenSearch struct {
	// URL ends in the index or a pattern of indices, or else means fieldwatch-*.
	URL                string
	Username, Password string
	// CA, in PEM, replaces the system's.
	CA    []byte
	Query Query
}

// page is one answer of a scroll.
type page struct {
	ScrollID        string `json:"_scroll_id"`
	TimedOut        bool   `json:"timed_out"`
	TerminatedEarly bool   `json:"terminated_early"`
	Shards          *struct {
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

// Read fails unless it has read every document that matches.
func (o OpenSearch) Read(ctx context.Context, found func(Entry)) (Result, error) {
	client, index, err := o.connect()
	if err != nil {
		return Result{}, err
	}
	var result Result
	var current page
	defer func() { client.clearScroll(ctx, current.ScrollID) }()
	err = client.send(ctx, http.MethodPost, "/"+url.PathEscape(index)+"/_search?allow_partial_search_results=false&scroll="+keepAlive, o.Query.body(), &current)
	total, read, records := current.Hits.Total.Value, 0, 0
	for ; err == nil; err = client.nextPage(ctx, &current) {
		if err = current.fault(); err != nil || len(current.Hits.Hits) == 0 {
			break
		}
		var sources bytes.Buffer
		for _, hit := range current.Hits.Hits {
			sources.Write(append(hit.Source, '\n'))
		}
		skips, _ := Read(&sources, func(entry Entry) { records++; found(entry) }) // A buffer never fails.
		result.Add(skips)
		if read += len(current.Hits.Hits); read >= total {
			break
		}
	}
	if err == nil && read != total {
		err = fmt.Errorf("it sent %d of %d documents", read, total)
	}
	if err != nil {
		return Result{}, fmt.Errorf("reading %s from OpenSearch: %w", index, err)
	}
	if records == 0 {
		result.Empty = []string{"the OpenSearch index " + index}
	}
	return result, nil
}

func (p *page) fault() error {
	switch {
	case p.Shards == nil:
		return errors.New("the answer is no search result")
	case p.Shards.Total == 0:
		return errors.New("no index has that name")
	case p.TimedOut || p.TerminatedEarly || p.Hits.Total.Relation == "gte":
		return errors.New("the search ended early, so the answer is partial")
	case p.Shards.Failed > 0 || p.Shards.Successful < p.Shards.Total:
		return fmt.Errorf("only %d of %d shards answered", p.Shards.Successful, p.Shards.Total)
	default:
		return nil
	}
}

type openSearchClient struct{ transport *opensearchtransport.Client }

func (o OpenSearch) connect() (client openSearchClient, index string, err error) {
	address, err := url.Parse(o.URL)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return client, "", errors.New("the OpenSearch URL must look like https://HOST:9200/INDEX")
	}
	if address.User != nil {
		return client, "", errors.New("give the OpenSearch credentials in OPENSEARCH_USERNAME and OPENSEARCH_PASSWORD, and not in the URL")
	}
	path := strings.TrimSuffix(address.Path, "/")
	split := max(strings.LastIndex(path, "/"), 0)
	index, address.Path, address.RawPath = cmp.Or(strings.TrimPrefix(path[split:], "/"), defaultIndex), path[:split], ""
	// A scroll moves on with each request, so a retry could skip a page.
	client.transport, err = opensearchtransport.New(opensearchtransport.Config{URLs: []*url.URL{address}, Username: o.Username, Password: o.Password, CACert: o.CA, DisableRetry: true})
	return client, index, err
}

type scroll struct {
	ID        string `json:"scroll_id"`
	KeepAlive string `json:"scroll,omitzero"`
}

func (c openSearchClient) nextPage(ctx context.Context, current *page) error {
	*current = page{ScrollID: current.ScrollID}
	return c.send(ctx, http.MethodPost, "/_search/scroll", scroll{current.ScrollID, keepAlive}, current)
}

func (c openSearchClient) clearScroll(ctx context.Context, id string) {
	if id != "" {
		_ = c.send(ctx, http.MethodDelete, "/_search/scroll", scroll{ID: id}, &struct{}{}) // It expires by itself too.
	}
}

func (c openSearchClient) send(ctx context.Context, method, path string, body, answer any) error {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, method, path, bytes.NewReader(encoded))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := c.transport.Stream(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusUnauthorized {
		return errors.New(response.Status + "; set OPENSEARCH_USERNAME and OPENSEARCH_PASSWORD")
	} else if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(io.LimitReader(response.Body, 300)) // The status alone will do.
		return fmt.Errorf("%s: %s", response.Status, text)
	}
	return json.UnmarshalRead(response.Body, answer, lenient)
}
