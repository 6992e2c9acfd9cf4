# Takes its rules from a file that can change while Fluent Bit runs. On a node, CONTAINERS is /var/log/containers,
# and RULES is in the ConfigMap's folder.
#
#   go run ./cmd/loggen node -n 10000 -o build/samples/teams &&
#   CONTAINERS=build/samples/teams RULES=conf/recipes/rules/teams.yaml fluent-bit -c conf/recipes/team-rules.yaml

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
    - name: kubernetes
      match: kube.*
      kube_tag_prefix: kube.
      merge_log: on
      keep_log: off
      # In a cluster, remove this line to get the pods' annotations from the API server.
      use_tag_for_meta: on

    - name: sampling
      match: kube.*
      keep: severity() >= "error"
      rules_file: ${RULES}
      rate_key: sample_rate
      reason_key: sampled_by
      stats_by: kubernetes.namespace_name

  outputs:
    - name: stdout
      match: "*"
      format: json_lines
      json_date_format: iso8601
