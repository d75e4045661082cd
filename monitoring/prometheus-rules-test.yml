# Run with: monitoring/promtool test rules monitoring/prometheus-rules-test.yml
rule_files: [prometheus-rules.yml]
tests:
  - name: A group at its limit is trouble only if tasks wait long for that limit
    interval: 1m
    input_series:
      - {series: 'millrace_group_running_tasks{name="shop", group="busy"}', values: 8x10}
      - {series: 'millrace_group_limit_tasks{name="shop", group="busy"}', values: 8x10}
      - {series: 'millrace_group_oldest_wait_seconds{name="shop", group="busy"}', values: 1x10}

      - {series: 'millrace_group_running_tasks{name="shop", group="stuck"}', values: 8x10}
      - {series: 'millrace_group_limit_tasks{name="shop", group="stuck"}', values: 8x10}
      - {series: 'millrace_group_oldest_wait_seconds{name="shop", group="stuck"}', values: 30x10}

      - {series: 'millrace_group_running_tasks{name="shop", group="metered"}', values: 1x10}
      - {series: 'millrace_group_limit_tasks{name="shop", group="metered"}', values: 8x10}
      - {series: 'millrace_group_oldest_wait_seconds{name="shop", group="metered"}', values: 30x10}
    alert_rule_test:
      - alertname: MillraceGroupAtLimit
        eval_time: 6m
        exp_alerts:
          - exp_labels: {name: shop, group: stuck, severity: warning}
            exp_annotations: {summary: 'Group stuck of pool shop is at its limit, and a task has waited 30s'}
