# One record for each mail that passes through Postfix, retries included.
#
#   go run ./cmd/loggen postfix -n 200 -o build/samples/mail.log &&
#   LOG=build/samples/mail.log fluent-bit -c conf/recipes/postfix-mail.yaml

service:
  plugins_file: ../plugins.conf
  parsers_file: ../parsers.conf

pipeline:
  inputs:
    - name: tail
      path: ${LOG}
      tag: maillog
      read_from_head: on

  filters:
    - name: parser
      match: maillog
      key_name: log
      parser:
        - syslog_rfc3339_seconds
        - syslog_rfc3339
        - syslog_traditional

    - name: parser
      match: maillog
      key_name: message
      parser: postfix
      preserve_key: on
      reserve_data: on

    - name: transaction
      match: maillog
      group_by: host queue_id
      # Rejecting one recipient (RCPT) does not end a mail, since the others may get it.
      end: message ^\w+:\s(removed|[\w-]*discard:|[\w-]*reject:\s(DATA|BDAT|END-OF-MESSAGE|header|body|mime-error))
      timeout: 2h
      time_field: time
      time_zone: local
      combined_output: true
      merge1: status list
      merge2: to list
      merge3: message list
      merge4: program list
      merge5: pid list
      merge6: time first
      # A line may follow a rejection, and a client may leave before it sends a mail.
      having: from != nil || status != nil
      keep_input: true
      tag: mail

  outputs:
    - name: stdout
      match: mail
      format: json_lines
      json_date_format: iso8601
