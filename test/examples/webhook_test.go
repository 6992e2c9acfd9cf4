package examples

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
)

// webhook collects the records that are posted to it as JSON arrays.
type webhook struct {
	mu      sync.Mutex
	records []string
}

// listen points the example's command at a webhook of the test's own.
func (e *example) listen() *webhook {
	hook, routes := new(webhook), http.NewServeMux()
	routes.HandleFunc("POST /alerts", func(_ http.ResponseWriter, request *http.Request) {
		var records []json.RawMessage
		if err := json.NewDecoder(request.Body).Decode(&records); err != nil {
			e.t.Errorf("a post is not a JSON array: %v", err)
		}
		hook.mu.Lock()
		defer hook.mu.Unlock()
		for _, record := range records {
			hook.records = append(hook.records, string(record))
		}
	})
	server := httptest.NewServer(routes)
	e.t.Cleanup(server.Close)
	e.replace("WEBHOOK_PORT=8080", fmt.Sprint("WEBHOOK_PORT=", server.Listener.Addr().(*net.TCPAddr).Port))
	return hook
}

func (w *webhook) received() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.records)
}
