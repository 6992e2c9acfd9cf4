# For promtool test rules. In each test, the series with the id bad must fire, and no other.
rule_files: [../../../conf/prometheus/weir.rules.yml]
tests:
  - name: a loss fires, also before the first scrape, and ends
    interval: 1m
    input_series:
      - {series: 'weir_lost_results_total{id="bad"}', values: 0x30 5x30}
      - {series: 'weir_lost_results_total{id="bad",instance="new"}', values: _x31 5x30}
      - {series: 'weir_lost_results_total{id="long_ago"}', values: 5x60}
      - {series: 'weir_lost_results_total{id="restarted"}', values: 5x30 0x30}
      - {series: 'weir_lost_results_total{id="not_scraped_for_a_while"}', values: 5x15 _x15 5x30}
    promql_expr_test:
      - eval_time: 33m
        expr: &firing count by (alertname, id) (ALERTS{alertstate="firing"})
        exp_samples: [{labels: '{alertname="WeirResultsLost",id="bad"}', value: 2}]
      - {eval_time: 45m, expr: *firing, exp_samples: []}

  - name: a rules file that stays wrong fires
    interval: 1m
    input_series:
      - {series: 'weir_rules_file_failed{id="bad",instance="node"}', values: 0x5 1x10}
      - {series: 'weir_rules_file_failed{id="mended"}', values: 0x8 1 1 0x5}
    alert_rule_test:
      - eval_time: 10m
        alertname: WeirRulesFileFailed
        exp_alerts:
          - exp_labels: {id: bad, instance: node, severity: warning}
            exp_annotations:
              summary: bad on node cannot load its rules_file
              description: The last good rules are in force, but Fluent Bit would not start again. Its log names the fault.

  - name: steady evictions and errors fire, and one burst does not
    interval: 1m
    input_series:
      - {series: 'weir_evicted_groups_total{id="bad"}', values: 0+1x30}
      - {series: 'weir_evicted_groups_total{id="burst"}', values: 0x20 1000x10}
      - {series: 'weir_errors_total{id="bad"}', values: 0+20x30}
      - {series: 'weir_in_records_total{id="bad"}', values: 0+1000x30}
      - {series: 'weir_errors_total{id="few"}', values: 0+5x30}
      - {series: 'weir_in_records_total{id="few"}', values: 0+1000x30}
      - {series: 'weir_errors_total{id="idle"}', values: 0x30}
      - {series: 'weir_in_records_total{id="idle"}', values: 0x30}
    promql_expr_test:
      - eval_time: 25m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="WeirEvictsGroups",id="bad"}', value: 1}
          - {labels: '{alertname="WeirManyErrors",id="bad"}', value: 1}

  - name: a budget fires only if it is full and drops
    interval: 1m
    input_series:
      - {series: 'weir_budget_bytes_per_minute{id="bad"}', values: 1000x60}
      - {series: 'weir_budget_used_bytes_total{id="bad"}', values: 0+900x60}
      - {series: 'weir_dropped_bytes_total{id="bad"}', values: 0+5000x60}
      - {series: 'weir_budget_bytes_per_minute{id="just_fits"}', values: 1000x60}
      - {series: 'weir_budget_used_bytes_total{id="just_fits"}', values: 0+950x60}
      - {series: 'weir_dropped_bytes_total{id="just_fits"}', values: 0x60}
      - {series: 'weir_budget_bytes_per_minute{id="drops_by_rule"}', values: 1000x60}
      - {series: 'weir_budget_used_bytes_total{id="drops_by_rule"}', values: 0+500x60}
      - {series: 'weir_dropped_bytes_total{id="drops_by_rule"}', values: 0+5000x60}
      - {series: 'weir_budget_bytes_per_minute{id="no_budget"}', values: 0x60}
      - {series: 'weir_budget_used_bytes_total{id="no_budget"}', values: 0x60}
      - {series: 'weir_dropped_bytes_total{id="no_budget"}', values: 0+5000x60}
    promql_expr_test:
      - {eval_time: 30m, expr: *firing, exp_samples: []}
      - {eval_time: 50m, expr: *firing, exp_samples: [{labels: '{alertname="WeirBudgetFull",id="bad"}', value: 1}]}
