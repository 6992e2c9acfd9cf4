# Alerts on password spraying, and on a login that follows five failures, from auth.log or secure.
#
#   go run ./cmd/loggen sshd -n 2000 -o build/samples/auth.log && printf \
#     '2026-01-16T09:00:00Z bastion sshd[1]: Invalid user %s from 198.51.100.7\n' a b c d e >> build/samples/auth.log &&
#   LOG=build/samples/auth.log fluent-bit -c conf/recipes/ssh-attacks.yaml

service:
  plugins_file: ../plugins.conf
  parsers_file: ../parsers.conf

pipeline:
  inputs:
    - name: tail
      path: ${LOG}
      tag: auth
      read_from_head: on

  filters:
    - name: parser
      match: auth
      key_name: log
      parser:
        - syslog_rfc3339_seconds
        - syslog_rfc3339
        - syslog_traditional

    # A client chooses the user name, so the address is the last that the line has.
    - name: count_window
      match: auth
      field1: client extract(message, `.* from (\S+)`)
      field2: >-
        user extract(message, `(?:Invalid user|Failed \S+ for(?: invalid user)?) (.*) from `)
      when: program startsWith "sshd" && len(user) > 0
      key_fields: client
      distinct_field: user
      size: 5
      within: 10m
      cooldown: 30m
      time_field: time
      time_zone: local
      tag: alert.spraying

    # rsyslog writes one line for several failures in a row.
    - name: count_window
      match: auth
      field1: client extract(message, `.* from (\S+)`)
      field2: tries extract(message, `^message repeated (\d+) times`) ?? 1
      when: >-
        program startsWith "sshd" &&
        message matches `^(message repeated \d+ times: \[ ?)?(Failed|Accepted) (password|keyboard)`
      key_fields: client
      weight_key: tries
      size: 6
      purge_size: 1
      within: 10m
      having: last(window).message startsWith "Accepted" && one(window, .message startsWith "Accepted")
      cooldown: 30m
      time_field: time
      time_zone: local
      tag: alert.break_in

  outputs:
    - name: stdout
      match: alert.*
      format: json_lines
      json_date_format: iso8601
