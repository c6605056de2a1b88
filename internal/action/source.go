package action

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/internal/action/github"
	"github.com/tokenlag/tokenlag/internal/check"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// A source is where the suite and the baseline are read: the checkout or, with
// a ref, the repository as it is there. Paths are the workspace's in both.
type source struct {
	ref string
	// name is the source in a sentence.
	name  string
	api   *github.Client
	noAPI error
	// fetched holds each file that was asked for, and nil for one that is not there.
	fetched map[string][]byte
	// maySend, if set, vets the files of the checkout that a probe would send.
	maySend func(path string) error
}

var inCheckout = source{}

// ownSource is the checkout, which on a pull request holds what its author chose.
func (s *step) ownSource() source {
	if s.run.Change == nil && !mayCheckOutAPullRequest(s.run) {
		return inCheckout
	}
	return source{maySend: confinedTo(s.in.suite)}
}

func (s *step) sourceAt(ref, name string) source {
	return source{ref: ref, name: name, api: s.api, noAPI: s.noAPI, fetched: map[string][]byte{}}
}

// suite reads a suite with the files that it names. Only the default one may be missing.
func (from source) suite(ctx context.Context, path string) (suite.Suite, error) {
	file, err := from.files(ctx).Read(path)
	if path == suite.DefaultFile && errors.Is(err, fs.ErrNotExist) {
		return suite.Default(), nil
	}
	return file, err
}

func (from source) files(ctx context.Context) suite.Source {
	if from.ref == "" {
		return suite.Source{MaySend: from.maySend}
	}
	return suite.Source{Name: from.name, Fetch: func(path string) ([]byte, error) { return from.fetch(ctx, path) }}
}

// baseline reads a baseline. A missing one is empty: the check says how to record it.
func (from source) baseline(ctx context.Context, path string) (file *baseline.File, err error) {
	if from.ref == "" {
		return check.LoadBaseline(path)
	}
	data, err := from.fetch(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return new(baseline.File), nil
	}
	if err == nil {
		file, err = baseline.Parse(data)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the baseline of %s: %w", from.name, err)
	}
	return file, nil
}

func (from source) fetch(ctx context.Context, path string) ([]byte, error) {
	if data := from.fetched[path]; data != nil {
		return data, nil
	}
	if from.api == nil {
		return nil, from.noAPI
	}
	name, err := inRepository(path)
	if err != nil {
		return nil, err
	}
	data, err := from.api.ReadFile(ctx, from.ref, name)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		from.fetched[path] = data
	}
	return data, err
}
