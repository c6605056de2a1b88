package git

import "testing"

func TestWebAddress(t *testing.T) {
	for remote, want := range map[string]string{
		"https://example.com/team/app.git":             "https://example.com/team/app",
		"https://bot:secret@example.com/team/app/?t=1": "https://example.com/team/app",
		"git@example.com:team/app.git":                 "https://example.com/team/app",
		"ssh://git@example.com:2222/team/sub/app.git":  "https://example.com/team/sub/app",
		"http://example.com:3000/team/app":             "http://example.com:3000/team/app",
		"/srv/git/app.git":                             "",
		"javascript:alert(1)":                          "",
	} {
		if got := webAddress(remote); got != want {
			t.Errorf("%s gives %q, want %q", remote, got, want)
		}
	}
}
