package sample

import (
	"fmt"
	"time"
)

// Nginx is the shop's access log.
var Nginx = Kind{
	Name:    "nginx",
	Summary: "an access log, combined format and $request_time, with bursts of failed logins and of 404s",
	Rate:    20,
	episode: func(s *scene) {
		if s.chance(0.02) {
			s.logUnusualRequest()
			return
		}
		r := s.customerRequest()
		switch r.path {
		case "/products":
			r.path += fmt.Sprint("/", 1000+s.IntN(9000))
		case "/search":
			r.path += "?q=" + pick(s, "lamp", "kettle", "desk+chair", "rug")
		}
		s.logNginx(r, pick(s, browsers...))
	},
	attack: func(s *scene, address string) {
		s.logNginx(s.request(login, address, 401), "curl/8.5.0")
		probe := route{method: "GET", path: pick(s, "/wp-login.php", "/admin", "/backup.zip", "/phpinfo.php"), ms: 1}
		s.logNginx(s.request(probe, address, 404), "curl/8.5.0")
	},
}

var browsers = []string{
	"Mozilla/5.0 (X11; Linux x86_64; rv:133.0) Gecko/20100101 Firefox/133.0",
	"Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/131.0.0.0 Safari/537.36",
}

func (s *scene) logNginx(r request, agent string) {
	s.logRequestLine(r, "-", r.method+" "+r.path+" HTTP/1.1", agent)
}

// logUnusualRequest writes one of the requests that any public server gets.
func (s *scene) logUnusualRequest() {
	type unusual struct {
		user, line string
		status     int
	}
	u := pick(s,
		unusual{"-", "GET http://shop.example.com/products/17 HTTP/1.1", 200},
		unusual{"-", "GET /search", 200},
		unusual{"front desk", "GET /cart HTTP/1.1", 200},
		unusual{"-", "CONNECT example.com:443 HTTP/1.1", 400},
		unusual{"-", "OPTIONS * HTTP/1.1", 400},
		unusual{"-", `\x16\x03\x01\x02\x00\x01`, 400},
		unusual{"-", "", 400},
	)
	s.logRequestLine(s.request(route{ms: 2, bytes: 900}, s.address(), u.status), u.user, u.line, "-")
}

func (s *scene) logRequestLine(r request, user, line, agent string) {
	s.wait(r.took)
	s.write("", func(at time.Time) string {
		return fmt.Sprintf(`%s - %s [%s] "%s" %d %d "-" %q %.3f`,
			r.client, user, at.Format("02/Jan/2006:15:04:05 -0700"), line, r.status, r.size, agent, r.took.Seconds())
	})
}
