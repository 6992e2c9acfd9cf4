package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	ot "weir/pkg/operator/operatortest"
	. "weir/test/flbtest"
)

func TestResultsReachLokiWithTheirPodsLabels(t *testing.T) {
	var mu sync.Mutex
	labels, sizes := map[string]string{}, map[string]int{} // by job
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var push struct {
			Streams []struct {
				Stream map[string]string
				Values [][]string
			}
		}
		_ = json.NewDecoder(request.Body).Decode(&push) // what is cut short has no streams
		mu.Lock()
		defer mu.Unlock()
		for _, s := range push.Streams {
			labels[s.Stream["job"]] = s.Stream["namespace"] + "/" + s.Stream["pod"]
			for _, value := range s.Values {
				sizes[s.Stream["job"]] += len(value[1])
			}
		}
		w.WriteHeader(http.StatusNoContent)
	}))
	t.Cleanup(server.Close)
	const joins = "match kube.*\ngroup_by id\nmax_records 5\nkeep_input true\n"
	_, flb, client := startWith(t,
		Filter("kubernetes", "match kube.*", "use_tag_for_meta on", "kube_url "+server.URL),
		Filter("transaction", joins+"tag joined"),
		Filter("transaction", joins+"tag flat", "combined_output true"),
		Filter("transaction", joins+"tag stripped", "common_fields id", "strip_common_fields true"),
		Filter("count_window", "match kube.*", "size 5", "tag window"),
		Output("loki", "match *", "host 127.0.0.1", fmt.Sprint("port ", server.Listener.Addr().(*net.TCPAddr).Port),
			"labels job=$TAG[0], namespace=$kubernetes['namespace_name'], pod=$kubernetes['pod_name']"))
	client.SendJSON(fmt.Sprintf("kube.var.log.containers.cart-1_shop_cart-%064d.log", 7), ot.Numbered(`{"id":"r1","log":"step %d of the order"}`, 1, 5)...)
	flb.Stop()
	mu.Lock()
	defer mu.Unlock()
	wantEqual(t, "labels", fmt.Sprint(labels), "map[flat:shop/cart-1 joined:shop/cart-1 kube:shop/cart-1 stripped:shop/cart-1 window:shop/cart-1]")
	if t.Log("bytes:", sizes); sizes["stripped"] >= sizes["kube"] {
		t.Error("the result is no smaller than its lines")
	}
}
