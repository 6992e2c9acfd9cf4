# An alert for each minute in which more than 5% of a service's requests fail.
# On a node, CONTAINERS is /var/log/containers.
#
#   go run ./cmd/loggen services -n 5000 -o build/samples/services &&
#   CONTAINERS=build/samples/services fluent-bit -c conf/recipes/error-rate.yaml

service:
  plugins_file: ../plugins.conf

pipeline:
  inputs:
    # A file is called POD_NAMESPACE_CONTAINER-ID.log. The container's name is the service.
    - name: tail
      path: ${CONTAINERS}/*.log
      multiline.parser: docker, cri
      tag: kube.<namespace>.<container>
      tag_regex: _(?<namespace>[^/_]+)_(?<container>[^/_]+)-[0-9a-f]+\.log$
      read_from_head: on
      inotify_watcher: false # far less CPU on a live node
      buffer_max_size: 1M

  filters:
    - name: numeric_counter
      match: kube.*
      when: log.status != nil
      field1: namespace $TAG[1]
      field2: service $TAG[2]
      group_by: namespace service
      count_key: log.status
      pattern1: ok 0 500
      pattern2: errors 500
      output_messages: true
      # One failure among a few requests is no reason for an alert.
      having: errors_percentage > 5 && messages >= 50
      unit: minute
      clock: event
      aggregate: all
      tag: alert.errors

  outputs:
    - name: stdout
      match: alert.*
      format: json_lines
      json_date_format: iso8601
