package testkit

import (
	"bufio"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// A Server is a real inference server on loopback, with a random-weight model.
type Server struct {
	URL string
	// Stop ends the server before the test does, to free its core.
	Stop func()
}

// Serve starts "llama" or "ollama" through ../shared/rig/serve.sh and waits until it answers.
func Serve(t testing.TB, kind string, layers int, model string) Server {
	t.Helper()
	RequireRig(t)
	command := exec.Command("bash", Path(t, "rig/serve.sh"), kind, freePort(t), strconv.Itoa(layers), model)
	command.Stderr = os.Stderr
	output, err := command.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	stop := sync.OnceFunc(func() {
		_ = command.Process.Signal(syscall.SIGTERM)
		_ = command.Wait()
	})
	t.Cleanup(stop)
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if url, ready := strings.CutPrefix(lines.Text(), "ready "); ready {
			return Server{URL: url, Stop: stop}
		}
	}
	t.Fatalf("%s ended before it was ready", kind)
	return Server{}
}

func freePort(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}
