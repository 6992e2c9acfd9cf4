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
	s.wait(r.took)
	s.write("", func(at time.Time) string {
		return fmt.Sprintf(`%s - - [%s] "%s %s HTTP/1.1" %d %d "-" %q %.3f`,
			r.client, at.Format("02/Jan/2006:15:04:05 -0700"), r.method, r.path, r.status, r.size, agent, r.took.Seconds())
	})
}
