package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	. "weir/test/flbtest"
)

const containerTail = `multiline.parser cri; tag app.<file>; tag_regex (?<file>[^/]+)$`

func containerName(pod int) string {
	return fmt.Sprintf("%s_shop_shop-%064d", event{pod: pod}.podName(), pod)
}

// containerLogs writes a CRI file of JSON lines for each pod.
func containerLogs(b *testing.B, rounds int) *logFiles {
	files, byPod := &logFiles{folder: b.TempDir()}, map[int][]string{}
	for _, e := range events() {
		byPod[e.pod] = append(byPod[e.pod], CRILine(e.at, "stdout", e.own().in(e.pod)))
	}
	for pod, lines := range byPod {
		files.write(b, containerName(pod), lines, rounds)
	}
	return files
}

// kubernetesFilter puts in a folder what the API server would say of each pod. The filter
// is told that it runs in none, so with every pod in that cache it has nothing to ask of kube_url.
func kubernetesFilter(b *testing.B, folder string) use {
	for pod := range pods {
		name := event{pod: pod}.podName()
		description := fmt.Sprintf(`{"kind":"Pod","metadata":{"name":%[1]q,"namespace":"shop","uid":"0f6c1d3e-52a1-4c1b-9d55-%012[2]d","labels":%[3]s,"annotations":%[4]s},`+
			`"spec":{"nodeName":%[5]s},"status":{"podIP":"10.0.3.%[2]d","containerStatuses":[{"name":"shop","image":"registry.example/shop:1.14.2",`+
			`"imageID":"registry.example/shop@sha256:%064[2]d","containerID":"containerd://%064[2]d"}]}}`, name, pod, podLabels, podAnnotations, podNode)
		Must(b, os.WriteFile(filepath.Join(folder, "shop_"+name+".meta"), []byte(description), 0o644))
	}
	return use{plugin: "kubernetes", options: fmt.Sprintf("kube_tag_prefix app.; merge_log on; keep_log off; kube_meta_preload_cache_dir %[1]s; "+
		"kube_url http://127.0.0.1:%[2]d; kube_namespace_file %[1]s/none; kube_token_file %[1]s/none", folder, FreePort(b))}
}

// BenchmarkKubernetes is a node's whole pipeline on a backlog: tail reads CRI files, the kubernetes filter enriches their lines, and the output makes JSON.
func BenchmarkKubernetes(b *testing.B) {
	const tail, rounds = containerTail, 24
	const ahead, behind, counting = "tail sampling ahead of kubernetes", "tail sampling behind kubernetes", "percentiles by pod"
	const budgeting = "a budget of 10% ahead of kubernetes"
	files := containerLogs(b, rounds)
	kubernetes := kubernetesFilter(b, files.folder)
	// A record that the cache has not enriched would be cheaper, so all must pass this test first.
	enriched := use{plugin: "grep", options: "regex $kubernetes['labels']['team'] checkout"}
	takeTurns([]entrant{files.enterTail(b, "enriched records", tail, 1, kubernetes, enriched)})

	// tail reads the files in turn, so a request's next line may come a whole round of them later.
	sampler := use{plugin: "sampling", options: `interval 10; hash_key log.trace_id; keep log.level == "error" || log.status >= 500; hold 200ms; rate_key rate`}
	counter := use{plugin: "numeric_counter", options: "count_key ms; group_by kubernetes.pod_name; quantiles 0.5 0.99; aggregate all"}
	// All lines are of one minute.
	budget := use{plugin: "sampling", options: fmt.Sprint("rate_key rate; budget_per_min ", files.bytes/10)}
	measured := race(b, 1, 5, func() []entrant {
		return []entrant{
			files.enterTail(b, noFilter, tail, 1, kubernetes),
			files.enterTail(b, ahead, tail, 0.118, sampler, kubernetes),
			files.enterTail(b, budgeting, tail, anyShare, budget, kubernetes),
			files.enterTail(b, behind, tail, 0.118, kubernetes, sampler.on(b, flat)),
			files.enterTail(b, counting, tail, 1, kubernetes, counter),
		}
	})
	measured.print("Weir's part", noFilter, ahead, budgeting, behind, counting)
}
