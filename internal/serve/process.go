package serve

import (
	"io"
	"os"
	"time"
)

const (
	// grace is how long a tree has to end by itself, once it was asked to.
	grace = 10 * time.Second
	// poll spaces the looks at something that gives no sign of its own.
	poll = 20 * time.Millisecond
)

// A process is a shell command with all that it starts.
type process struct {
	tree   tree
	output *tail
	// exited is closed once the shell has ended, and state then says how.
	exited chan struct{}
	state  *os.ProcessState
	// drained is closed once no process holds the output open.
	drained chan struct{}
	pipe    *os.File
}

func launch(line, folder string, env []string) (*process, error) {
	// With a pipe of our own, the shell's end is seen even while its children hold the output open.
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer writer.Close()
	command := shell(line)
	command.Dir, command.Env = folder, env
	command.Stdout, command.Stderr = writer, writer
	started, err := startTree(command)
	if err != nil {
		reader.Close()
		return nil, err
	}
	p := &process{tree: started, output: new(tail), pipe: reader, exited: make(chan struct{}), drained: make(chan struct{})}
	go func() {
		defer close(p.drained)
		_, _ = io.Copy(p.output, reader) // It ends when stop closes the pipe, at the latest.
	}()
	go func() {
		defer close(p.exited)
		_ = command.Wait() // The state tells all.
		p.state = command.ProcessState
	}()
	return p, nil
}

// endsWithin reports whether the shell has ended, or does so in that time.
func (p *process) endsWithin(wait time.Duration) bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(wait):
		return false
	}
}

// stop ends the whole tree, and returns once it is gone. The output is then complete.
func (p *process) stop() {
	p.tree.end()
	<-p.exited
	select {
	case <-p.drained:
	case <-time.After(time.Second):
	}
	p.pipe.Close()
}

// within reports whether done comes to hold in that time.
func within(wait time.Duration, done func() bool) bool {
	for deadline := time.Now().Add(wait); !done(); time.Sleep(poll) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}
