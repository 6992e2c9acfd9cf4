package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	. "weir/test/flbtest"
)

// containerLogs writes a CRI file of JSON lines for each pod, and beside it what the API server would say of that pod.
func containerLogs(b *testing.B, rounds int) *logFiles {
	files, byPod := &logFiles{folder: b.TempDir()}, map[event][]string{}
	for _, e := range events() {
		pod := event{pod: e.pod}
		byPod[pod] = append(byPod[pod], e.at.UTC().Format("2006-01-02T15:04:05.000000000Z")+" stdout F "+e.own().in(e.pod))
	}
	for e, lines := range byPod {
		files.write(b, fmt.Sprintf("%s_shop_shop-%064d", e.podName(), e.pod), lines, rounds)
		description := fmt.Sprintf(`{"kind":"Pod","metadata":{"name":%[1]q,"namespace":"shop","uid":"0f6c1d3e-52a1-4c1b-9d55-%012[2]d","labels":%[3]s,"annotations":%[4]s},`+
			`"spec":{"nodeName":%[5]s},"status":{"podIP":"10.0.3.%[2]d","containerStatuses":[{"name":"shop","image":"registry.example/shop:1.14.2",`+
			`"imageID":"registry.example/shop@sha256:%064[2]d","containerID":"containerd://%064[2]d"}]}}`, e.podName(), e.pod, podLabels, podAnnotations, podNode)
		Must(b, os.WriteFile(filepath.Join(files.folder, "shop_"+e.podName()+".meta"), []byte(description), 0o644))
	}
	return files
}

// BenchmarkKubernetes is a node's whole pipeline: tail reads CRI files, the kubernetes filter enriches their lines, and the output makes JSON.
func BenchmarkKubernetes(b *testing.B) {
	const tail = `multiline.parser cri; tag app.<file>; tag_regex (?<file>[^/]+)$`
	const ahead, behind, counting = "tail sampling ahead of kubernetes", "tail sampling behind kubernetes", "percentiles by pod"
	files := containerLogs(b, 12)
	// Every pod is in the cache, and the filter is told that it runs in none, so it has nothing to ask of kube_url.
	kubernetes := use{plugin: "kubernetes", options: fmt.Sprintf("kube_tag_prefix app.; merge_log on; keep_log off; kube_meta_preload_cache_dir %[1]s; "+
		"kube_url http://127.0.0.1:%[2]d; kube_namespace_file %[1]s/none; kube_token_file %[1]s/none", files.folder, FreePort(b))}
	// A record that the cache has not enriched would be cheaper, so all must pass this test first.
	enriched := use{plugin: "grep", options: "regex $kubernetes['labels']['team'] checkout"}
	takeTurns([]entrant{files.enterTail(b, "enriched records", tail, 1, kubernetes, enriched)})

	// tail reads the files in turn, so a request's next line may come a whole round of them later.
	sampler := use{plugin: "sampling", options: `interval 10; hash_key log.trace_id; keep log.level == "error" || log.status >= 500; hold 200ms; rate_key rate`}
	counter := use{plugin: "numeric_counter", options: "count_key ms; group_by kubernetes.pod_name; quantiles 0.5 0.99; aggregate all"}
	measured := race(b, 1, 3, func() []entrant {
		return []entrant{
			files.enterTail(b, noFilter, tail, 1, kubernetes),
			files.enterTail(b, ahead, tail, 0.118, sampler, kubernetes),
			files.enterTail(b, behind, tail, 0.118, kubernetes, sampler.on(flat)),
			files.enterTail(b, counting, tail, 1, kubernetes, counter),
		}
	})
	measured.print("Weir's part", noFilter, ahead, behind, counting)
}
