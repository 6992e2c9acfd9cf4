# Prometheus alerts for Weir itself. They need Fluent Bit's /api/v2/metrics/prometheus to be scraped.
groups:
  - name: weir
    rules:
      - alert: WeirResultsLost
        # The second line is for a loss before the first scrape, which increase() cannot see.
        expr: >-
          increase(weir_lost_results_total[10m]) > 0
          or (weir_lost_results_total > 0 unless last_over_time(weir_lost_results_total[1h] offset 10m))
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.id }} on {{ $labels.instance }} has lost results"
          description: An output gave up on them. See why in Fluent Bit's log, and raise that output's retry_limit.

      - alert: WeirRulesFileFailed
        expr: weir_rules_file_failed == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.id }} on {{ $labels.instance }} cannot load its rules_file"
          description: The last good rules are in force, but Fluent Bit would not start again. Its log names the fault.

      - alert: WeirEvictsGroups
        expr: rate(weir_evicted_groups_total[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.id }} on {{ $labels.instance }} releases groups early"
          description: It is at max_keys or max_memory, so requests or counts leave in parts. Raise the limit that the log names.

      - alert: WeirManyErrors
        expr: rate(weir_errors_total[5m]) / rate(weir_in_records_total[5m]) > 0.01
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.id }} on {{ $labels.instance }} has errors in over 1% of its records"
          description: A field may have changed its type or format. Fluent Bit's log names it.

      - alert: WeirBudgetFull
        # A long overload uses at least 0.9 of the budget.
        expr: 60 * rate(weir_budget_used_bytes_total[10m]) / (weir_budget_bytes_per_minute > 0) > 0.85 and rate(weir_dropped_bytes_total[10m]) > 0
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.id }} on {{ $labels.instance }} drops records to stay within its budget"
          description: weir_group_dropped_bytes_total shows which tenants lose them.
