package sample

import (
	"crypto/sha256"
	"fmt"
	"time"
)

// Pods is a Kubernetes node's /var/log/containers, in the CRI format.
var Pods = Kind{
	Name:    "pods",
	Summary: "a folder of Kubernetes container logs, nine tenths of them from one pod",
	Rate:    100,
	Folder:  true,
	episode: func(s *scene) {
		switch share := s.Float64(); {
		case share < 0.6:
			s.logContainer("search-6c9f7d5b8-x2k4q_shop_search", "stderr", fmt.Sprintf("WARN shard %d is not ready, retrying", s.IntN(8)))
		case share < 0.9:
			s.logContainer("search-6c9f7d5b8-x2k4q_shop_proxy", "stdout", fmt.Sprintf("INFO upstream answered in %.0f ms", s.around(40)))
		case share < 0.97:
			s.logContainer("web-7d4b9c6f5-m8zpw_shop_web", "stdout", "INFO served "+s.route().path)
		default:
			s.logContainer("ledger-0_billing_ledger", "stdout", fmt.Sprint("INFO booked order ", 50000+s.number))
		}
	},
}

// Services is the shop's JSON Lines, as the containers of three services write them.
var Services = Kind{
	Name:    "services",
	Summary: "a folder of container logs with the JSON of app; checkout fails far more often than the rest",
	Rate:    20,
	Folder:  true,
	episode: func(s *scene) {
		r := s.customerRequest()
		container := "web-7d4b9c6f5-m8zpw_shop_web"
		switch r.path {
		case "/search":
			container = "search-6c9f7d5b8-x2k4q_shop_search"
		case "/cart", "/checkout":
			container = "checkout-5f8d6b7c9-tq4vn_shop_checkout"
			if s.chance(0.1) {
				r = s.request(r.route, r.client, 503)
			}
		}
		s.logRequest(r, func(format func(time.Time) string) { s.writeContainer(container, "stdout", format) })
	},
}

// CrashLoop is one pod that repeats an error, with other values in it each time.
var CrashLoop = Kind{
	Name:    "crashloop",
	Summary: "a folder with the log of a pod that repeats one error, and now and then says something else",
	Rate:    200,
	Folder:  true,
	episode: func(s *scene) {
		const container = "worker-84c7d9f6b-zr5hd_shop_worker"
		s.logContainer(container, "stderr", fmt.Sprintf("ERROR job %s failed: dial tcp %s:5432: no answer after %v",
			s.hexID()[:12], s.address(), time.Duration(s.around(800))*time.Millisecond))
		switch s.number {
		case 2500:
			s.logContainer(container, "stderr", "WARN certificate for db.example.com expires in 3 days")
		case 7500:
			s.logContainer(container, "stderr", "ERROR cannot write /var/spool/jobs: no space left on device")
		}
	},
}

func (s *scene) logContainer(name, stream, message string) {
	s.writeContainer(name, stream, func(time.Time) string { return message })
}

// writeContainer takes POD_NAMESPACE_CONTAINER, to which the kubelet adds the container's id.
func (s *scene) writeContainer(name, stream string, message func(time.Time) string) {
	s.write(fmt.Sprintf("%s-%x.log", name, sha256.Sum256([]byte(name))), func(at time.Time) string {
		return fmt.Sprintf("%s %s F %s", at.Format("2006-01-02T15:04:05.000000000Z"), stream, message(at))
	})
}
