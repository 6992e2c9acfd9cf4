# Holds each Kubernetes pod to 600 lines a minute. On a node, CONTAINERS is /var/log/containers.
#
#   go run ./cmd/loggen pods -n 5000 -o build/samples/containers &&
#   CONTAINERS=build/samples/containers fluent-bit -c conf/recipes/pod-budget.yaml

service:
  plugins_file: ../plugins.conf

pipeline:
  inputs:
    # A file is called POD_NAMESPACE_CONTAINER-ID.log.
    - name: tail
      path: ${CONTAINERS}/*.log
      multiline.parser: docker, cri
      tag: kube.<namespace>.<pod>.<container>
      tag_regex: (?<pod>[^/_]+)_(?<namespace>[^/_]+)_(?<container>[^/]+)-[0-9a-f]+\.log$
      read_from_head: on
      inotify_watcher: false # far less CPU on a live node
      buffer_max_size: 1M
      path_key: file

  filters:
    # A stack trace must be one record, or it would be cut at the limit.
    - name: multiline
      match: kube.*
      multiline.key_content: log
      multiline.parser: python, go, java
      emitter_mem_buf_limit: 0 # Fluent Bit drops the lines of a burst that pass a limit here

    - name: sampling
      match: kube.*
      sample_unit: $TAG[1] $TAG[2]
      keep: severity() == "fatal"
      max_rate_per_min: 600
      rate_key: sample_rate

  outputs:
    - name: stdout
      match: "*"
      format: json_lines
      json_date_format: iso8601
