# Passes the first line of each kind at once, and then one a minute with the number of repeats.
# On a node, CONTAINERS is /var/log/containers.
#
#   go run ./cmd/loggen crashloop -n 10000 -o build/samples/crashloop &&
#   CONTAINERS=build/samples/crashloop fluent-bit -c conf/recipes/deduplicate.yaml

service:
  plugins_file: ../plugins.conf

pipeline:
  inputs:
    # A file is called POD_NAMESPACE_CONTAINER-ID.log. A restart changes the ID, but not this tag.
    - name: tail
      path: ${CONTAINERS}/*.log
      multiline.parser: docker, cri
      tag: kube.<namespace>.<pod>
      tag_regex: (?<pod>[^/_]+)_(?<namespace>[^/_]+)_[^/]+\.log$
      read_from_head: on
      buffer_max_size: 1M

  filters:
    - name: sampling
      match: kube.*
      field1: kind pattern(log)
      sample_unit:
        - tag
        - kind
      interval: 1
      max_rate_per_min: 1
      rate_key: repeats

  outputs:
    - name: stdout
      match: "*"
      format: json_lines
      json_date_format: iso8601
