//go:build unix

package serve

import (
	"crypto/rand"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

func shell(line string) *exec.Cmd { return exec.Command("sh", "-c", line) }

// A tree is a process group, and whatever has left it and still carries its mark in the environment.
type tree struct {
	group int
	mark  string
	guard guard
}

func startTree(command *exec.Cmd) (tree, error) {
	t := tree{mark: "TOKENLAG_TREE_" + rand.Text() + "=1"}
	command.Env = append(command.Env, t.mark)
	// In a session of its own, it cannot stop to wait for the terminal, and Ctrl-C reaches only us.
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// The guard comes first, so that there is no moment in which our death would leave the command running.
	t.guard = onOurEnd(endTree, t.mark)
	if err := command.Start(); err != nil {
		t.guard.dismiss()
		return tree{}, err
	}
	t.group = command.Process.Pid
	t.guard.tell(strconv.Itoa(t.group))
	return t, nil
}

// endTree is end as a script, which is given the mark and told the group.
const endTree = `for signal in TERM KILL; do
	[ -z "$told" ] || kill -s $signal -- "-$told"
	for id in $(grep -lsF "$1" /proc/[0-9]*/environ | cut -d/ -f3); do kill -s $signal "$id"; done
	[ $signal = KILL ] || sleep 2
done`

// end asks first, so that a wrapper such as `docker run` can pass that on.
func (t tree) end() {
	defer t.guard.dismiss()
	t.signal(syscall.SIGTERM)
	if !within(grace, func() bool { return len(t.living()) == 0 }) {
		within(grace, func() bool { return !t.signal(syscall.SIGKILL) })
	}
}

// signal reports whether any process was left to get it.
func (t tree) signal(signal syscall.Signal) bool {
	living := t.living()
	for _, id := range living {
		_ = syscall.Kill(id, signal) // It may have ended since.
	}
	return len(living) > 0
}

// A guard cleans up if tokenlag is killed before it can.
type guard struct {
	command  *exec.Cmd
	lifeline *os.File
}

// onOurEnd has a shell run the script once our end of a pipe closes, which no way of dying prevents.
// A guard is a second line of defence, so one that cannot start is no error.
func onOurEnd(script string, args ...string) guard {
	reader, writer, err := os.Pipe()
	if err != nil {
		return guard{}
	}
	defer reader.Close()
	command := exec.Command("sh", append([]string{"-c", "read -r told; " + script, "tokenlag-guard"}, args...)...)
	command.Stdin, command.Env = reader, inherited(nil)
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if command.Start() != nil {
		writer.Close()
		return guard{}
	}
	return guard{command, writer}
}

// tell gives the script its variable told.
func (g guard) tell(value string) {
	if g.command != nil {
		_, _ = g.lifeline.WriteString(value) // A guard that has gone has no use for it.
	}
}

func (g guard) dismiss() {
	if g.command != nil {
		_ = g.command.Process.Kill()
		_ = g.command.Wait()
		g.lifeline.Close()
	}
}
