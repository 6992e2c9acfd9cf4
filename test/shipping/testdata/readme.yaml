pipeline:
  filters:
    - name: transaction
      match: "*"
      group_by: request
      end_when: message == "done"
      time_field: time
      combined_output: true
      merge1: time first
