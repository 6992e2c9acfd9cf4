# Holds each Kubernetes pod to 600 lines a minute. On a node, CONTAINERS is /var/log/containers.
#
#   go run ./cmd/loggen pods -n 5000 -o build/samples/containers &&
#   CONTAINERS=build/samples/containers fluent-bit -c conf/recipes/pod-budget.yaml

service:
  plugins_file: ../plugins.conf

pipeline:
  inputs:
    # A file is called POD_NAMESPACE_CONTAINER-ID.log, so a pod's containers get one tag.
    - name: tail
      path: ${CONTAINERS}/*.log
      multiline.parser: docker, cri
      tag: kube.<namespace>.<pod>
      tag_regex: (?<pod>[^/_]+)_(?<namespace>[^/_]+)_[^/]+\.log$
      read_from_head: on
      buffer_max_size: 1M
      path_key: file

  filters:
    - name: sampling
      match: kube.*
      sample_unit: tag
      interval: 1
      max_rate_per_min: 600
      rate_key: sample_rate

  outputs:
    - name: stdout
      match: "*"
      format: json_lines
      json_date_format: iso8601
