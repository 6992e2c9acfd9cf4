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
      tag: kube.<namespace>.<pod>.<container>
      tag_regex: (?<pod>[^/_]+)_(?<namespace>[^/_]+)_(?<container>[^/]+)-[0-9a-f]+\.log$
      read_from_head: on
      inotify_watcher: false # far less CPU on a live node
      buffer_max_size: 1M

  filters:
    # A stack trace must be one record, or it would lose the frames that other traces have too.
    - name: multiline
      match: kube.*
      multiline.key_content: log
      multiline.parser: python, go, java
      emitter_mem_buf_limit: 0 # Fluent Bit drops the lines of a burst that pass a limit here

    - name: sampling
      match: kube.*
      deduplicate: 1m

  outputs:
    - name: stdout
      match: "*"
      format: json_lines
      json_date_format: iso8601
