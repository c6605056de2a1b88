//go:build unix

package serve

import (
	"context"
	"net"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/internal/testkit"
)

func TestPathsIntoTheWorkingTreeLeadTheBaseToItsOwnFiles(t *testing.T) {
	p := newProject(t)
	top := p.git("rev-parse", "--show-toplevel")
	t.Setenv("SEARCH", "/usr/lib:"+top+"/src")
	p.write(".gitignore", "model\nbuilt\n")
	p.write("src/code", "old ")
	p.write("model", "weights")
	p.write("tokenlag.toml", suiteWith(startApp+`build = 'cat "${SEARCH#*:}/code" `+top+"/src/code "+top+"/model > built'"))
	p.commit()
	p.write("src/code", "new ")
	sides, err := p.start("tokenlag.toml", "main")
	testkit.Must(t, err)
	wantPage(t, sides.base+"/built", "old old weights")
	wantPage(t, sides.head+"/built", "new new weights")
	for _, outside := range []string{top + "-other", "/mnt" + top, top + "/.."} {
		if got := sides.checkout.repoint(outside); got != outside {
			t.Errorf("%s became %s", outside, got)
		}
	}
}

func TestBuildsThatWriteToOnePlace(t *testing.T) {
	p := newProject(t)
	t.Setenv("IMAGE", filepath.Join(t.TempDir(), "latest"))
	p.write("code", "old")
	p.write("tokenlag.toml", suiteWith(`build = 'cp code "$IMAGE"'`+"\n"+`start = 'cp "$IMAGE" running; "$APP" app'`))
	p.commit()
	p.write("code", "new")
	sides, err := p.start("tokenlag.toml", "main")
	testkit.Must(t, err)
	wantPage(t, sides.base+"/running", "old")
	wantPage(t, sides.head+"/running", "new")
}

func TestSidesThatTakeTurnsNeedAnImageEach(t *testing.T) {
	for build, refused := range map[string]bool{
		"docker build -t app .": true, `make && docker buildx build --load . --tag="org/app:ci"`: true,
		"docker build -t app:{{port}} .": false, "docker build -t app:$PORT .": false, "docker build . && tool -t app": false,
	} {
		p := newProject(t)
		p.write("tokenlag.toml", suiteWith(startApp+"one_at_a_time = true\nbuild = '"+build+"'"))
		p.commit()
		if _, err := p.open("tokenlag.toml", "main"); (err != nil) != refused {
			t.Errorf("%s: got %v", build, err)
		}
	}
}

func TestSidesThatShareAFixedPortAreNotCompared(t *testing.T) {
	for second, clashes := range map[string]bool{`mkdir "$FIXED" || echo EADDRINUSE`: true, "echo EADDRINUSE": false} {
		p := newProject(t)
		t.Setenv("FIXED", filepath.Join(t.TempDir(), "port"))
		p.write("tokenlag.toml", suiteWith("start = '"+second+`; sleep 0.1; "$APP" app'`))
		p.commit()
		if _, err := p.start("tokenlag.toml", "main"); (err != nil) != clashes || clashes && !strings.Contains(err.Error(), "one_at_a_time") {
			t.Errorf("%s: got %v", second, err)
		}
	}
}

func TestABaseThatLacksIgnoredFilesSaysSo(t *testing.T) {
	p := newProject(t)
	p.write(".gitignore", "node_modules")
	p.write("node_modules/library", "")
	p.write("tokenlag.toml", suiteWith(`start = 'cat node_modules/library && "$APP" app'`))
	p.commit()
	if _, err := p.start("tokenlag.toml", "main"); err == nil || !strings.Contains(err.Error(), "has no build") {
		t.Errorf("got %v", err)
	}
}

func TestAnAppOnIPv6AloneIsNotWaitedFor(t *testing.T) {
	p := newProject(t)
	p.write("tokenlag.toml", suiteWith("start = 'sleep 60'\ntimeout = '30s'"))
	sides, err := p.open("tokenlag.toml", "")
	testkit.Must(t, err)
	listener, err := net.Listen("tcp", net.JoinHostPort("::1", sides.sides[0].address.Port()))
	if err != nil {
		t.Skip("needs IPv6")
	}
	defer listener.Close()
	if err := sides.Start(t.Context()); err == nil || !strings.Contains(err.Error(), "write localhost") {
		t.Errorf("got %v", err)
	}
}

func TestALongWaitIsExplained(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for the first report")
	}
	p := newProject(t)
	p.write("tokenlag.toml", suiteWith(startApp+"ready = '/absent'\ntimeout = '1m'"))
	sides, err := p.open("tokenlag.toml", "")
	testkit.Must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var said string
	sides.sides[0].say = func(line string) {
		said = line
		cancel()
	}
	err = sides.Start(ctx)
	if !strings.Contains(said, "HTTP 404") {
		t.Errorf("said %q, and got %v", said, err)
	}
}

func TestEnvRefersToTheSidesOwnPort(t *testing.T) {
	p := newProject(t)
	t.Setenv("PORT", "3000")
	p.write("tokenlag.toml", suiteWith(startApp+"build = 'echo $SELF > built'\nenv = { SELF = 'http://127.0.0.1:${PORT}' }"))
	sides, err := p.start("tokenlag.toml", "")
	testkit.Must(t, err)
	wantPage(t, sides.head+"/built", sides.head)
}

func TestEveryDotEnvOfTheRepositoryIsMasked(t *testing.T) {
	p := newProject(t)
	p.write(".gitignore", ".env")
	p.write("web/api/code", "")
	p.write("web/tokenlag.toml", suiteWith("start = 'cat ../.env api/.env; echo hush-second-half; exit 1'"))
	p.commit()
	p.write(".env", "MODE=shown-as-it-is\r\nPRIVATE_KEY = \"hush-first-line\r\nhush-second-line==\"\r\n")
	p.write("web/api/.env", `TOKEN="hush-first-half\nhush-second-half"`)
	for _, ref := range []string{"", "main"} {
		_, err := p.start("web/tokenlag.toml", ref)
		if err == nil || strings.Contains(err.Error(), "hush") || !strings.Contains(err.Error(), "shown-as-it-is") {
			t.Errorf("got %v", err)
		}
	}
}
