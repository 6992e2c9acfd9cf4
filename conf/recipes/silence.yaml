# Alerts when a pod has written nothing for 10 minutes, or the nightly backup has not finished for 25 hours.
# On a node, CONTAINERS is /var/log/containers. STATE is a folder that outlasts a restart.
# The sample's pods write no more, so their alerts come after ten minutes.
#
#   go run ./cmd/loggen services -n 5000 -o build/samples/services &&
#   CONTAINERS=build/samples/services STATE=build/samples/state fluent-bit -c conf/recipes/silence.yaml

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
    - name: numeric_counter
      match: kube.*
      silent_after: 10m
      having: silent
      clock: event
      store_file: ${STATE}/pods
      tag: alert.silent_pod

    - name: numeric_counter
      match: kube.*
      when: log contains "backup finished"
      aggregate: all
      silent_after: 25h
      having: silent
      store_file: ${STATE}/backup
      tag: alert.no_backup

  outputs:
    - name: stdout
      match: alert.*
      format: json_lines
      json_date_format: iso8601
