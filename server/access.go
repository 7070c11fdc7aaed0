package server

import (
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

const minTokenBytes = 16

// Access says who may use a server.
type Access struct {
	// Token, if set, must come with every request but the health check: as a bearer
	// token, or as the password of basic authentication.
	Token string
	// Hosts are the names that clients may call the server by, beside localhost.
	// Addresses need no listing, since a web page cannot rebind one.
	Hosts []string
}

// Check fails unless it is safe to listen on an address.
func (a Access) Check(address net.Addr) error {
	if a.Token != "" && len(a.Token) < minTokenBytes {
		return fmt.Errorf("CANVAS_TOKEN must have at least %d characters", minTokenBytes)
	}
	if tcp, ok := address.(*net.TCPAddr); a.Token == "" && (!ok || !tcp.IP.IsLoopback()) {
		return fmt.Errorf("other machines can reach %s, and this server runs code and spends tokens; set CANVAS_TOKEN to a secret, or listen on 127.0.0.1", address)
	}
	return nil
}

// refusal says why a request is not let in, with its HTTP status, or returns 0.
func (a Access) refusal(r *http.Request) (status int, reason string) {
	switch {
	case !a.knows((&url.URL{Host: r.Host}).Hostname()):
		return http.StatusForbidden, "the Host header does not name this server; to use that name, start it with --allow-host"
	case fromAnotherSite(r):
		return http.StatusForbidden, "web pages from other origins may not use this server"
	case a.Token == "" || r.URL.Path == "/health":
	case subtle.ConstantTimeCompare([]byte(credential(r)), []byte(a.Token)) != 1:
		return http.StatusUnauthorized, "this server needs its token: use http://canvas:TOKEN@HOST:PORT, or send it as a bearer token"
	}
	return 0, ""
}

func (a Access) knows(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.IsLoopback() || a.Token != ""
	}
	names := func(name string) bool { return strings.EqualFold(name, host) }
	return names("localhost") || slices.ContainsFunc(a.Hosts, names)
}

// fromAnotherSite is stricter than [http.CrossOriginProtection], which lets every GET through.
func fromAnotherSite(r *http.Request) bool {
	if site := r.Header.Get("Sec-Fetch-Site"); site == "cross-site" || site == "same-site" {
		return true
	}
	origin := r.Header.Get("Origin")
	page, err := url.Parse(origin)
	return origin != "" && (err != nil || !strings.EqualFold(page.Host, r.Host))
}

func credential(r *http.Request) string {
	if _, password, ok := r.BasicAuth(); ok {
		return password
	}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return token
	}
	return ""
}

// guard turns away the requests that the access rules refuse.
func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status, reason := s.config.Access.refusal(r)
		if status == 0 {
			next.ServeHTTP(w, r)
			return
		}
		s.metrics.errors.WithLabelValues("FORBIDDEN").Inc()
		s.config.Log.Warn("access refused", "client", r.RemoteAddr, "reason", reason)
		if status == http.StatusUnauthorized {
			w.Header().Set("WWW-Authenticate", `Basic realm="canvas"`)
		}
		w.Header().Set("Connection", "close") // or the rest of its body would be waited for
		s.refuse(w, status, reason)
	})
}
