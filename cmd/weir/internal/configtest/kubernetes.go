package configtest

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"weir/pkg/record"
)

// clusterKeys are the options of the kubernetes filter that say how to reach an API server, a kubelet or an agent.
var clusterKeys = []string{
	"kube_url", "kube_ca_*", "kube_token_*", "kube_namespace_file", "kube_meta_preload_cache_dir", "tls*", "use_kubelet", "kubelet_*", "aws_*", "*_pod_association", "dns_*",
}

// noCluster is a file that does not exist. Without a certificate the filter has no connection to use, and without a token it looks up no name.
const (
	noCluster    = "/dev/null/no-cluster"
	noClusterLog = noCluster + `|could not create TLS backend|cannot open /var/run/secrets/kubernetes.io/|failed to set http auth header`
)

// metadata is that of a pod or a namespace.
type metadata struct {
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

func (m metadata) isSet() bool { return m.Labels != nil || m.Annotations != nil }

// cluster is what an API server would say, by the name of the file in which the filter looks first.
type cluster map[string]metadata

// needsCluster is false where the names in the tags are all that the filter can add.
func (c *Case) needsCluster() bool {
	return slices.ContainsFunc(c.sources, func(from *source) bool { return from.pod.isSet() || from.namespace.isSet() }) ||
		slices.ContainsFunc(c.suite.config.steps, func(s *step) bool { return s.name == "kubernetes" && len(s.options.only("namespace_*")) > 0 })
}

// clusterOf gives each source's metadata to the pods that the filter has found in its lines' tags.
func clusterOf(lines []*line) cluster {
	c := cluster{}
	for _, l := range lines {
		for seen := range l.undropped.all {
			names := seen.Body().Member("kubernetes")
			if namespace, pod := textOf(names.Member("namespace_name")), textOf(names.Member("pod_name")); namespace != "" {
				c.add(namespace+"_"+pod+".meta", l.from.pod)
				c.add(namespace+".namespace_meta", l.from.namespace)
			}
		}
	}
	return c
}

func (c cluster) add(name string, m metadata) {
	if !c[name].isSet() && !strings.ContainsAny(name, "/\x00") {
		c[name] = m
	}
}

func textOf(v record.Value) string { return string(v.TextOr(new([]byte))) }

func (c cluster) write(folder string) (err error) {
	for name, m := range c {
		content, _ := json.Marshal(map[string]metadata{"metadata": m}) // text always encodes
		err = errors.Join(err, os.WriteFile(filepath.Join(folder, name), content, 0o600))
	}
	return err
}

// offline returns the filter's options for a cluster that is written in a folder, or for none.
func (c cluster) offline(options section, folder string) section {
	if c == nil {
		return options.without("use_tag_for_meta", "namespace_*").with("use_tag_for_meta", "on")
	}
	options = options.with("kube_meta_preload_cache_dir", folder).with("kube_url", "https://127.0.0.1:0")
	return options.with("kube_ca_file", noCluster).with("kube_token_file", noCluster)
}
