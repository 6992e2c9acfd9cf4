# Alerts on each kind of error that a container has not written for 30 days.
# On a node, CONTAINERS is /var/log/containers. STATE is a folder that outlasts a restart.
#
#   go run ./cmd/loggen crashloop -n 10000 -o build/samples/crashloop &&
#   CONTAINERS=build/samples/crashloop STATE=build/samples/state fluent-bit -c conf/recipes/new-errors.yaml

service:
  plugins_file: ../plugins.conf

pipeline:
  inputs:
    # A file is called POD_NAMESPACE_CONTAINER-ID.log. All pods of a service get the same tag.
    - name: tail
      path: ${CONTAINERS}/*.log
      multiline.parser: docker, cri
      tag: kube.<namespace>.<container>
      tag_regex: _(?<namespace>[^/_]+)_(?<container>[^/_]+)-[0-9a-f]+\.log$
      read_from_head: on
      buffer_max_size: 1M

  filters:
    - name: count_window
      match: kube.*
      when: severity() >= "error"
      field1: service $TAG[2]
      field2: kind pattern()
      key_fields: service kind
      size: 1
      cooldown: 30d
      store_file: ${STATE}/errors
      tag: alert.new_error

  outputs:
    - name: stdout
      match: alert.*
      format: json_lines
      json_date_format: iso8601
