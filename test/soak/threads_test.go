package soak

import (
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	. "weir/test/flbtest"
)

// TestThreads keeps every thread that can enter a plugin busy at once, over reloads: two inputs', the engine's,
// the metrics server's, and the plugins' own for the journal and the statistics. It is meant for make race.
func TestThreads(t *testing.T) {
	lanes(t, 2, func(t *testing.T, lane int) balance {
		l, p := new(ledger), New(t)
		ports, metrics := []int{p.Port, FreePort(t)}, FreePort(t)
		config := Config{
			Service: Options{"flush 0.05", "grace 30", "hot_reload on", "storage.path buffer", "http_server on", "http_listen 127.0.0.1", fmt.Sprint("http_port ", metrics)},
			Inputs:  []Options{Forward.With("threaded true"), Forward.With("threaded true", fmt.Sprint("port ", ports[1]), "storage.type filesystem")},
			Outputs: []Options{NewCollector(t, l.Take).Options().With("workers 2", "retry_limit no_limits")},
		}
		for _, plugin := range allFour("50ms") {
			plugin = plugin.With("stats_dir stats", "store_interval 20ms", "max_memory 2M")
			config.Filters = append(config.Filters, plugin.With("match app"))
			if lane == 1 {
				config.Processors = append(config.Processors, plugin)
			}
		}
		if lane == 1 {
			config.Filters, config.Inputs, ports = nil, config.Inputs[:1], []int{p.Port, p.Port}
		}
		flb := p.Configure(config).Start()
		stopFirst, stopSecond := l.feedWhileItKeepsUp(ports[0], 20*time.Millisecond), l.feedWhileItKeepsUp(ports[1], 20*time.Millisecond)
		// In 3.2 and 4.2, a reload leaves a connection to the metrics server open, and never answers on it.
		scraper := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 5 * time.Second}
		for range scale(2, 20) {
			for range 15 {
				time.Sleep(100 * time.Millisecond)
				if page, err := scraper.Get(fmt.Sprintf("http://127.0.0.1:%d/api/v2/metrics/prometheus", metrics)); err == nil {
					_, _ = io.Copy(io.Discard, page.Body) // only the asking matters
					_ = page.Body.Close()
				}
			}
			flb.Reload()
		}
		stopFirst()
		stopSecond()
		return l.settle(t, flb)
	})
}
