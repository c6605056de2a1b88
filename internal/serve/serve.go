// Package serve builds, starts and stops what is measured: the head, and the base in a checkout apart.
// Whatever it starts, it ends.
package serve

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// Options are what the caller adds to the settings.
type Options struct {
	// Withheld are secrets that no side may get, under whatever name the environment has them.
	Withheld []string
	// Say is told of each step.
	Say func(line string)
	// Traces, unless nil, takes what the sides export over OTLP.
	Traces http.Handler
}

// Sides are the versions of the app that one command measures. They are not safe for concurrent use.
type Sides struct {
	options Options
	// sides are the head, and then the base if there is one.
	sides []*side
	base  *suite.Base
	// checkout is nil until the base has one.
	checkout *checkout
	// inOneFolder marks two suites that start the same files.
	inOneFolder bool
}

// Open gives each side its port, and returns the settings with their addresses. Nothing is built or started yet.
// There are no sides where no probe goes to a served app. Close is due unless there is an error.
func Open(settings suite.Settings, options Options) (*Sides, suite.Settings, error) {
	s := &Sides{options: options, base: settings.Base}
	served, err := settings.ServedEndpoints()
	if err == nil && len(served) > 0 {
		settings, err = s.open(settings, served)
	}
	if err != nil {
		return nil, settings, errors.Join(err, s.Close())
	}
	return s, settings, nil
}

func (s *Sides) open(settings suite.Settings, served []suite.Endpoint) (suite.Settings, error) {
	head := &side{Serve: *settings.Serve, arm: ledger.ArmHead, name: "the app"}
	onHead, err := s.add(head, settings, served)
	if err != nil || s.base == nil {
		return settings.WithEndpoints(onHead...), err
	}

	base := &side{Serve: *s.base.Suite.Serve, arm: ledger.ArmBase, name: "the base (" + safe.Code(s.base.Ref) + ")"}
	head.name = "the head"
	s.inOneFolder = s.base.Commit == "" && sameFolder(base.Folder, head.Folder)
	if err := checkBuilds(base, head, s.inOneFolder, settings.TakesTurns()); err != nil {
		return settings, err
	}
	var own []suite.Endpoint
	for _, endpoint := range served {
		if theirs, has := settings.OnBase(endpoint); has {
			own = append(own, theirs)
		}
	}
	if len(own) == 0 {
		return settings, fmt.Errorf("%s serves none of the probes' endpoints: keep the name of one probe", base.name)
	}
	onBase, err := s.add(base, settings, own)
	settings.Base = new(*s.base)
	settings.Base.Endpoints = map[string]suite.Endpoint{}
	for _, endpoint := range onBase {
		settings.Base.Endpoints[endpoint.Name] = endpoint
	}
	return settings.WithEndpoints(onHead...), err
}

func sameFolder(a, b string) bool {
	a, _ = filepath.Abs(a)
	b, _ = filepath.Abs(b)
	return a == b
}

// add returns the endpoints at the new side's address.
func (s *Sides) add(added *side, settings suite.Settings, endpoints []suite.Endpoint) ([]suite.Endpoint, error) {
	s.sides = append(s.sides, added)
	added.placeholders = map[string]string{}
	added.say = s.options.Say
	added.env = inherited(s.options.Withheld)
	added.secrets = slices.Concat(settings.Secrets(), s.options.Withheld)
	if err := added.reserve("0"); err != nil {
		return nil, fmt.Errorf("there is no free port for %s: %w", added.name, err)
	}
	if err := added.accompany(settings, s.options.Traces); err != nil {
		return nil, err
	}
	var filled []suite.Endpoint
	for _, endpoint := range endpoints {
		filled = append(filled, endpoint.Filled(added.placeholders))
	}
	address, err := url.Parse(filled[0].URL)
	if err != nil || address.Port() != added.placeholders[suite.PortPlaceholder] {
		return nil, fmt.Errorf("the url in %s must have {{port}} as its port, as in http://127.0.0.1:{{port}}/api/chat", filled[0].Section())
	}
	added.address = &url.URL{Scheme: address.Scheme, Host: address.Host}
	return filled, added.addOwnVariables()
}

// Start starts each side that is not running, and returns once all are ready.
// The base goes first, so that the head is not blamed for what neither can do here. It runs before the
// head is built, since both builds may write to one place, such as an image's tag.
func (s *Sides) Start(ctx context.Context) error {
	prepare := s.checkOut
	if s.inOneFolder {
		prepare = s.Build // No build may change the files of an app that runs.
	}
	if err := prepare(ctx); err != nil {
		return err
	}
	for _, one := range slices.Backward(s.sides) {
		if one.running != nil {
			continue
		}
		if err := one.build(ctx); err != nil {
			return err
		}
		s.options.Say("Starting " + one.name)
		if err := one.start(ctx); err != nil {
			return err
		}
	}
	return s.Clash()
}

// StartOnly stops whatever runs, and then starts one side anew.
func (s *Sides) StartOnly(ctx context.Context, arm ledger.Arm) error {
	if err := errors.Join(s.stop(), s.Build(ctx)); err != nil {
		return err
	}
	return s.sides[slices.IndexFunc(s.sides, func(one *side) bool { return one.arm == arm })].start(ctx)
}

// Build builds each side that has not been built.
func (s *Sides) Build(ctx context.Context) error {
	if err := s.checkOut(ctx); err != nil {
		return err
	}
	for _, one := range slices.Backward(s.sides) {
		if err := one.build(ctx); err != nil {
			return err
		}
	}
	return nil
}

// checkOut gives a base that is a commit its folder, once.
func (s *Sides) checkOut(ctx context.Context) (err error) {
	if s.base == nil || s.base.Commit == "" || s.checkout != nil {
		return nil
	}
	head, base := s.sides[0], s.sides[1]
	s.options.Say("Checking out " + base.name)
	s.checkout = new(checkout)
	base.checkout = s.checkout
	if base.Folder, err = s.checkout.make(ctx, head.Folder, s.base.Commit); err != nil {
		return fmt.Errorf("%s could not be checked out: %w", base.name, err)
	}
	return nil
}

// OnHead fills in the placeholders of the head, such as {{port}}, if there is one.
func (s *Sides) OnHead(text string) string {
	if len(s.sides) == 0 {
		return text
	}
	return suite.Fill(text, s.sides[0].placeholders)
}

// A Death is the end of a side that was meant to be running.
type Death struct {
	Arm ledger.Arm
	// How is a few words, such as "exit status 1".
	How string
	// name is the side's.
	name string
}

// Error shows none of the app's output, which by now may hold prompts and answers.
func (d *Death) Error() string { return fmt.Sprintf("%s died under the probes (%s)", d.name, d.How) }

// Died returns the first side that has died, or nil.
func (s *Sides) Died(ctx context.Context) *Death {
	for _, one := range s.sides {
		if how := one.death(ctx); how != "" {
			return &Death{Arm: one.arm, How: how, name: one.name}
		}
	}
	return nil
}

func (s *Sides) stop() (err error) {
	for _, one := range s.sides {
		err = errors.Join(err, one.stop())
	}
	return err
}

// Close ends every process and removes the checkout. It takes no context, since it must finish after an interrupt too.
// What it cannot clean up changes no measurement, so the caller need only tell of it.
func (s *Sides) Close() error {
	err := s.stop()
	for _, one := range s.sides {
		one.release()
		for _, closer := range one.closers {
			closer()
		}
	}
	if s.checkout != nil {
		err = errors.Join(err, s.checkout.remove())
	}
	return err
}
