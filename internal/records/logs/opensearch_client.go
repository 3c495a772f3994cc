package logs

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"k8s.io/client-go/util/cert"
)

const (
	defaultTimeout = 5 * time.Minute
	// A busy cluster is asked again after half a second, and then after twice as long each time.
	maxAttempts  = 6
	firstBackoff = 500 * time.Millisecond
	maxBackoff   = time.Minute
)

// openSearchClient is plain HTTP. OpenSearch's own client polls the cluster's nodes in the background, which a reader may not.
type openSearchClient struct {
	http               *http.Client
	base               string
	username, password string
}

func (o OpenSearch) connect() (client *openSearchClient, index string, err error) {
	address, err := url.Parse(o.URL)
	if err != nil || address.Host == "" || (address.Scheme != "http" && address.Scheme != "https") {
		return nil, "", errors.New("the OpenSearch URL must look like https://HOST:9200/INDEX")
	}
	if address.User != nil {
		return nil, "", errors.New("give the OpenSearch credentials in OPENSEARCH_USERNAME and OPENSEARCH_PASSWORD, and not in the URL")
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if o.CA != nil {
		roots, err := cert.NewPoolFromBytes(o.CA)
		if err != nil {
			return nil, "", fmt.Errorf("the CA for OpenSearch: %w", err)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	path := strings.TrimSuffix(address.Path, "/")
	split := max(strings.LastIndex(path, "/"), 0)
	base := url.URL{Scheme: address.Scheme, Host: address.Host, Path: path[:split]}
	client = &openSearchClient{
		http:     &http.Client{Transport: transport, Timeout: cmp.Or(o.Timeout, defaultTimeout), CheckRedirect: stayPut},
		base:     base.String(),
		username: o.Username,
		password: o.Password,
	}
	return client, cmp.Or(strings.TrimPrefix(path[split:], "/"), defaultIndex), nil
}

// stayPut refuses a redirect, which would turn a search into a GET without its query.
func stayPut(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// send repeats only a request that was turned away. A scroll moves on with any other, so a retry could skip a page.
func (c *openSearchClient) send(ctx context.Context, method, path string, body, answer any) error {
	backoff := firstBackoff
	for attempt := 1; ; attempt++ {
		busy, err := c.sendOnce(ctx, method, path, body, answer)
		if busy == nil || attempt == maxAttempts {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(max(backoff, busy.retryAfter), maxBackoff)):
		}
		backoff *= 2
	}
}

// tooManyRequests is the answer 429.
type tooManyRequests struct {
	retryAfter time.Duration
}

func (c *openSearchClient) sendOnce(ctx context.Context, method, path string, body, answer any) (*tooManyRequests, error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, method, c.base+path, bytes.NewReader(encoded))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if c.username != "" {
		request.SetBasicAuth(c.username, c.password)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		return nil, json.UnmarshalRead(response.Body, answer, lenient)
	case http.StatusUnauthorized:
		return nil, errors.New(response.Status + "; set OPENSEARCH_USERNAME and OPENSEARCH_PASSWORD")
	case http.StatusTooManyRequests:
		seconds, _ := strconv.ParseInt(response.Header.Get("Retry-After"), 10, 16) // Without it, the backoff decides.
		return &tooManyRequests{retryAfter: time.Duration(seconds) * time.Second}, errors.New(response.Status)
	default:
		text, _ := io.ReadAll(io.LimitReader(response.Body, 300)) // The status alone will do.
		return nil, fmt.Errorf("%s: %s", response.Status, text)
	}
}
