package testkit

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

const nginxConfig = `daemon off; master_process off; pid nginx.pid; error_log stderr;
events {}
http {
  access_log off;
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
  %s
  server { listen %s; %s }
}
`

// Nginx starts a real nginx on loopback, with those directives in its server block, and returns its URL.
// The blocks, such as an upstream, stand beside the server.
func Nginx(t testing.TB, directives string, blocks ...string) string {
	t.Helper()
	RequireRig(t)
	if _, err := exec.LookPath("nginx"); err != nil {
		t.Skip("nginx is not installed")
	}
	folder, address := t.TempDir(), "127.0.0.1:"+freePort(t)
	config := filepath.Join(folder, "nginx.conf")
	WriteFile(t, config, fmt.Sprintf(nginxConfig, strings.Join(blocks, " "), address, directives))
	command := exec.Command("nginx", "-p", folder, "-c", config)
	command.Stderr = os.Stderr
	Must(t, command.Start())
	t.Cleanup(func() {
		_ = command.Process.Signal(syscall.SIGTERM)
		_ = command.Wait()
	})
	for range 200 {
		if connection, err := net.Dial("tcp", address); err == nil {
			connection.Close()
			return "http://" + address
		}
		time.Sleep(50 * time.Millisecond)
	}
	t.Fatal("nginx did not start")
	return ""
}
