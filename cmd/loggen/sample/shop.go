package sample

import "time"

// route is a page of the web shop that App and Nginx both log.
type route struct {
	method, path string
	// share is its part of the traffic, in percent; ms and bytes are medians.
	share     int
	ms, bytes float64
	steps     []string
}

var login = route{"POST", "/login", 8, 90, 400, []string{"check password"}}

var routes = []route{
	{"GET", "/", 24, 12, 18000, []string{"render page"}},
	{"GET", "/products", 32, 35, 42000, []string{"query catalog", "render page"}},
	{"GET", "/search", 18, 140, 9000, []string{"query index", "rank results", "render page"}},
	{"POST", "/cart", 12, 25, 700, []string{"load session", "update cart"}},
	{"POST", "/checkout", 6, 380, 1500, []string{"reserve stock", "charge card", "write order"}},
	login,
}

type request struct {
	route
	client       string
	status, size int
	took         time.Duration
}

// slowest is the shop's own timeout, in milliseconds.
const slowest = 2000

func (s *scene) request(r route, client string, status int) request {
	ms, size := s.around(r.ms), int(s.around(r.bytes))
	if status >= 400 {
		size = 120 + s.IntN(60)
	}
	if status >= 500 {
		ms *= 4
	}
	return request{r, client, status, size, time.Duration(1+min(ms, slowest-1)) * time.Millisecond}
}

func (s *scene) customerRequest() request {
	r, status := s.route(), 200
	switch {
	case s.chance(0.03):
		status = pick(s, 500, 502, 503)
	case r.path == login.path && s.chance(0.1):
		status = 401
	case r.path == "/products" && s.chance(0.03):
		status = 404
	}
	return s.request(r, s.address(), status)
}

func (s *scene) route() route {
	percent := s.IntN(100)
	for _, r := range routes {
		percent -= r.share
		if percent < 0 {
			return r
		}
	}
	return routes[0]
}
