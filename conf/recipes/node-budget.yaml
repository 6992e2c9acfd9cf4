# Holds a Kubernetes node to a budget of bytes, which its namespaces share fairly. On a node, CONTAINERS is /var/log/containers.
#
#   go run ./cmd/loggen node -n 90000 -o build/samples/node &&
#   CONTAINERS=build/samples/node BUDGET=1M fluent-bit -c conf/recipes/node-budget.yaml

service:
  plugins_file: ../plugins.conf
  parsers_file: ../parsers.conf

pipeline:
  inputs:
    # A file is called POD_NAMESPACE_CONTAINER-ID.log, which the kubernetes filter reads from the tag.
    - name: tail
      path: ${CONTAINERS}/*.log
      multiline.parser: docker, cri
      tag: kube.<file>
      tag_regex: (?<file>[^/]+)$
      read_from_head: on
      inotify_watcher: false # far less CPU on a live node
      buffer_max_size: 1M

  filters:
    # A stack trace must be one record, or it would lose the frames that other traces have too.
    - name: multiline
      match: kube.*
      multiline.key_content: log
      multiline.parser: python, go, java
      emitter_mem_buf_limit: 0 # Fluent Bit drops the lines of a burst that pass a limit here

    - name: kubernetes
      match: kube.*
      kube_tag_prefix: kube.
      merge_log: on
      keep_log: off
      # In a cluster, remove this line to get labels and annotations from the API server.
      use_tag_for_meta: on

    - name: sampling
      match: kube.*
      budget_per_min: ${BUDGET}
      share_by: kubernetes.namespace_name
      rate_key: sample_rate

  outputs:
    - name: stdout
      match: "*"
      format: json_lines
      json_date_format: iso8601
