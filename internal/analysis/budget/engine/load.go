package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

const (
	maxPageBytes  = 64 << 20
	scrapeTimeout = 15 * time.Second
)

// IsURL reports whether a source is to be fetched rather than opened.
func IsURL(source string) bool {
	source = strings.ToLower(strings.TrimSpace(source))
	return strings.HasPrefix(source, "http://") || strings.HasPrefix(source, "https://")
}

// Read sums up one reading, or the difference of two, each from a file or a URL. With no source it returns nil.
func Read(ctx context.Context, sources []string, percentile float64) (*Summary, error) {
	readings, err := loadAll(ctx, sources)
	if err != nil {
		return nil, err
	}
	return summarize(readings, percentile)
}

// Watch reads a source now, and returns a function that reads it again and sums
// up the difference. With no source that function returns nil.
func Watch(ctx context.Context, sources []string, percentile float64) (finish func() (*Summary, error), err error) {
	before, err := loadAll(ctx, sources)
	return func() (*Summary, error) {
		after, err := loadAll(ctx, sources)
		if err != nil {
			return nil, err
		}
		return summarize(append(before, after...), percentile)
	}, err
}

func loadAll(ctx context.Context, sources []string) ([]snapshot, error) {
	readings := make([]snapshot, len(sources))
	for i, source := range sources {
		var err error
		if readings[i], err = load(ctx, source); err != nil {
			return nil, err
		}
	}
	return readings, nil
}

func load(ctx context.Context, source string) (snapshot, error) {
	if IsURL(source) {
		return scrape(ctx, strings.TrimSpace(source))
	}
	text, err := textfile.Read(source, maxPageBytes)
	if err != nil {
		return snapshot{}, err
	}
	return parse(source, string(text))
}

func scrape(ctx context.Context, address string) (snapshot, error) {
	ctx, cancel := context.WithTimeout(ctx, scrapeTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return snapshot{}, errors.New("the metrics URL is not valid; it looks like http://localhost:8000/metrics")
	}
	if request.URL.Path == "" || request.URL.Path == "/" {
		request.URL.Path = "/metrics"
	}
	source := safe.URL(request.URL)
	text, err := fetch(request)
	if err != nil {
		if withURL, ok := errors.AsType[*url.Error](err); ok {
			err = withURL.Err
		}
		return snapshot{}, fmt.Errorf("cannot read the metrics at %s: %w", source, err)
	}
	return parse(source, text)
}

func fetch(request *http.Request) (string, error) {
	request.Header.Set("Accept", "text/plain")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("the server answered HTTP %d", response.StatusCode)
	}
	text, err := io.ReadAll(io.LimitReader(response.Body, maxPageBytes+1))
	if len(text) > maxPageBytes {
		return "", fmt.Errorf("the page is over the limit of %s", textfile.Size(maxPageBytes))
	}
	return string(text), err
}
