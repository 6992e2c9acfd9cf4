# One record for each SSH session or failed attempt, from auth.log or secure.
#
#   go run ./cmd/loggen sshd -n 200 -o build/samples/auth.log &&
#   LOG=build/samples/auth.log fluent-bit -c conf/recipes/sshd-sessions.yaml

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

    # These lines are a connection's last in some versions of OpenSSH, and not in others.
    # If nothing follows one, this filter sends a record that ends the connection below.
    - name: transaction
      match: auth
      when: program startsWith "sshd"
      group_by: host pid
      end_when: >-
        !(message matches `^(error:\s)?(Received disconnect from \S+ port|kex_exchange_identification|Protocol major versions differ:|Bad remote protocol)`)
      timeout: 2s
      having: not complete
      combined_output: true
      keep_input: true
      tag: auth.silence

    - name: transaction
      match: auth*
      # The listener's own lines, and PAM's summary after the end, belong to no connection.
      when: >-
        program startsWith "sshd" &&
        !(message matches `^(error:\s)?(Server listening|Received (signal|SIGHUP)|drop connection|srclimit_penalise|(beginning|exited|in) MaxStartups|PAM (\d+ more|service))`)
      # From OpenSSH 9.8, the listener reports a timeout, and names the connection's process.
      field1: process extract(message, `^Timeout before authentication .* pid = (\d+)`) ?? pid
      group_by: host process
      end_when: >-
        reason != nil ||
        message matches `^(fatal:|pam_\w+\(sshd:session\):\ssession closed|Disconnect(ed from|ing)|(error:\s)?Received disconnect from \S+: \d+:)` ||
        message matches `^(Connection (closed|reset) by|Closing connection|Timeout before authentication|Timeout, client not responding|Read error from remote host)` ||
        message matches `^(Unable to negotiate|Did not receive identification|Could not write ident|Bad protocol version|Protocol major versions differ for|refused connect from)` ||
        message matches `^([\w ]+: )?Connection from .* port \d+(:| timed out)`
      timeout: 12h
      time_field: time
      time_zone: local
      common_fields: host pid
      aggregate: all
      keep_input: true
      tag: sessions

  outputs:
    - name: stdout
      match: sessions
      format: json_lines
      json_date_format: iso8601
