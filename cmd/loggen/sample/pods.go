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

// logContainer takes POD_NAMESPACE_CONTAINER, to which the kubelet adds the container's id.
func (s *scene) logContainer(name, stream, message string) {
	s.write(fmt.Sprintf("%s-%x.log", name, sha256.Sum256([]byte(name))), func(at time.Time) string {
		return fmt.Sprintf("%s %s F %s", at.Format("2006-01-02T15:04:05.000000000Z"), stream, message)
	})
}
