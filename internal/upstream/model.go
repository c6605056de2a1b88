package upstream

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/tokenlag/tokenlag/internal/suite"
)

// A Model stands behind one served app, scripted or relayed, with a prefix cache and a record of its own.
type Model struct {
	table  suite.Upstream
	url    string
	record *record
	stop   func()
}

// A Network says how a Model listens and dials. Its zero value is the real network.
type Network struct {
	Listen func(network, address string) (net.Listener, error)
	Dial   func(ctx context.Context, network, address string) (net.Conn, error)
}

// Start serves the model that a table describes on a free port of loopback, until Close.
func Start(table suite.Upstream, network Network) (*Model, error) {
	model := &Model{table: table, record: &record{}}
	var handler http.Handler
	release := func() {}
	if table.Scripted() {
		server := New(Config{
			TTFT: table.TTFT, Gap: table.Gap, PerPromptToken: table.PerToken, Chunks: table.Tokens,
			ToolSteps: table.ToolSteps, Tool: table.Tool, Cache: true,
		})
		server.record = model.record
		if network.Listen == nil {
			server.newAlarm = exactAlarm
		}
		handler = server
	} else {
		relay, err := newRelay(table.URL, network, model.record)
		if err != nil {
			return nil, err
		}
		handler, release = relay, relay.transport.CloseIdleConnections
	}
	if network.Listen == nil {
		network.Listen = net.Listen
	}
	listener, err := network.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("[upstream] cannot listen: %w", err)
	}
	model.url = "http://" + listener.Addr().String()
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() { _ = serve(ctx, listener, handler) }) // The app's calls fail, and say why, if this does.
	model.stop = func() {
		cancel()
		serving.Wait()
		release()
	}
	return model, nil
}

// URL is the model's address without a path, which {{upstream}} stands for.
func (m *Model) URL() string { return m.url }

// Scripted reports whether the model answers by itself, and relays nothing.
func (m *Model) Scripted() bool { return m.table.Scripted() }

// TriesHangUps reports whether the table has the check test that the app passes a hang-up on.
func (m *Model) TriesHangUps() bool { return m.table.HangUp }

// Calls returns the calls that started at from or later, and before to, in order. A zero time sets no bound.
func (m *Model) Calls(from, to time.Time) []Call { return m.record.between(from, to) }

// Overflowed reports whether calls were left out of the record, as those after the first MaxCalls are.
func (m *Model) Overflowed() bool {
	m.record.mutex.Lock()
	defer m.record.mutex.Unlock()
	return m.record.overflowed
}

// Close stops listening and cuts off the open calls. The record can still be read.
func (m *Model) Close() { m.stop() }
