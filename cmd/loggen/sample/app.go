package sample

import (
	"fmt"
	"time"
)

// App is the JSON Lines of a web shop.
var App = Kind{
	Name:    "app",
	Summary: "a web shop's JSON Lines: 3 to 5 for each request, 3% failures, bursts of failed logins",
	Rate:    20,
	episode: func(s *scene) { s.logApp(s.customerRequest()) },
	attack:  func(s *scene, address string) { s.logApp(s.request(login, address, 401)) },
}

func (s *scene) logApp(r request) {
	s.logRequest(r, func(format func(time.Time) string) { s.write("", format) })
}

func (s *scene) logRequest(r request, write func(format func(time.Time) string)) {
	id := s.hexID()
	log := func(event, level, rest string) {
		write(func(at time.Time) string {
			return fmt.Sprintf(`{"time":%q,"request_id":%q,"event":%q,"level":%q,"route":%q,"client":%q%s}`,
				at.Format("2006-01-02T15:04:05.000Z"), id, event, level, r.path, r.client, rest)
		})
	}
	end := s.now.Add(r.took)
	log("start", "info", "")
	for _, step := range r.steps {
		s.wait(r.took / time.Duration(len(r.steps)+1))
		log("step", "debug", fmt.Sprintf(`,"message":%q`, step))
	}
	level := "info"
	if r.status >= 500 {
		level = "error"
	} else if r.status >= 400 {
		level = "warn"
	}
	s.now = end
	log("end", level, fmt.Sprintf(`,"status":%d,"ms":%d,"bytes":%d`, r.status, r.took.Milliseconds(), r.size))
}
