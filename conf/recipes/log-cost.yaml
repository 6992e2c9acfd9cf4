# Lines and bytes for each pod and kind of message, each minute.
# On a node, CONTAINERS is /var/log/containers.
#
#   go run ./cmd/loggen pods -n 5000 -o build/samples/containers &&
#   CONTAINERS=build/samples/containers fluent-bit -c conf/recipes/log-cost.yaml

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
      inotify_watcher: false # far less CPU on a live node
      buffer_max_size: 1M

  filters:
    - name: numeric_counter
      match: kube.*
      field1: pod trimPrefix($TAG, "kube.")
      field2: kind pattern(log)
      field3: bytes size()
      group_by: pod kind
      count_key: bytes
      summary: true
      unit: minute
      clock: event
      aggregate: all
      tag: cost

  outputs:
    - name: stdout
      match: cost
      format: json_lines
      json_date_format: iso8601
