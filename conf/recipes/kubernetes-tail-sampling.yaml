# Keeps every line of each failed request and of one in twenty others, before any line is parsed.
# On a node, CONTAINERS is /var/log/containers.
#
#   go run ./cmd/loggen services -n 3000 -o build/samples/services &&
#   CONTAINERS=build/samples/services fluent-bit -c conf/recipes/kubernetes-tail-sampling.yaml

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
    # log is still text here. Lines that are not JSON, or have no request id, all pass.
    - name: sampling
      match: kube.*
      when: log.request_id != nil
      interval: 20
      hash_key: log.request_id
      keep: severity() >= "error" || log.status >= 500
      hold: 5s
      rate_key: sample_rate

    - name: kubernetes
      match: kube.*
      kube_tag_prefix: kube.
      merge_log: on
      keep_log: off
      # In a cluster, remove this line to get labels and annotations from the API server.
      use_tag_for_meta: on

  outputs:
    - name: stdout
      match: "*"
      format: json_lines
      json_date_format: iso8601
