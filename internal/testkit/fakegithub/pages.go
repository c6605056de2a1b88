package fakegithub

import "net/http"

// A Site is the repository's GitHub Pages.
type Site struct {
	// Branch is the one that it is served from. Without one there is no site.
	Branch string
	// Builds counts those that were asked for.
	Builds int
}

func (s *Server) routePages() {
	s.route("GET", "/pages", "pages", func(*http.Request) (int, any) {
		if s.Site.Branch == "" {
			return http.StatusNotFound, notFound
		}
		return http.StatusOK, object{"build_type": "legacy", "source": object{"branch": s.Site.Branch, "path": "/"}}
	})
	s.route("POST", "/pages/builds", "pages", func(*http.Request) (int, any) {
		if s.Site.Branch == "" {
			return http.StatusNotFound, notFound
		}
		s.Site.Builds++
		return http.StatusCreated, object{"status": "queued"}
	})
}
