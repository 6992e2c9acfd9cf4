# Drops debug lines, but for those just before and after an error of the same container.
# On a node, CONTAINERS is /var/log/containers.
#
#   go run ./cmd/loggen services -n 3000 -o build/samples/services &&
#   CONTAINERS=build/samples/services RULES=conf/recipes/rules/no-debug.yaml fluent-bit -c conf/recipes/debug-around-errors.yaml

service:
  plugins_file: ../plugins.conf

pipeline:
  inputs:
    - name: tail
      path: ${CONTAINERS}/*.log
      multiline.parser: docker, cri
      tag: kube.*
      read_from_head: on
      inotify_watcher: false # far less CPU on a live node
      buffer_max_size: 1M

  filters:
    - name: sampling
      match: kube.*
      keep: severity() >= "error"
      keep_before: 10
      keep_after: 2
      rules_file: ${RULES}

  outputs:
    - name: stdout
      match: "*"
      format: json_lines
      json_date_format: iso8601
