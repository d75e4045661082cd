# Run with: monitoring/promtool test rules monitoring/prometheus-rules-test.yml
rule_files: [prometheus-rules.yml]
tests:
  - name: Only the fullest priority says how full a pool is
    interval: 1m
    input_series:
      # Each queue holds 100 tasks.
      - {series: 'millrace_queued_tasks{name="even", priority="high"}', values: 80x10}
      - {series: 'millrace_queued_tasks{name="even", priority="normal"}', values: 80x10}
      - {series: 'millrace_queued_tasks{name="even", priority="low"}', values: 80x10}
      - {series: 'executor_queued_tasks{name="even"}', values: 240x10}
      - {series: 'executor_queue_remaining_tasks{name="even"}', values: 20x10}
      - {series: 'millrace_paused{name="even"}', values: 0x10}

      - {series: 'millrace_queued_tasks{name="full", priority="high"}', values: 50x10}
      - {series: 'millrace_queued_tasks{name="full", priority="normal"}', values: 95x10}
      - {series: 'executor_queued_tasks{name="full"}', values: 145x10}
      - {series: 'executor_queue_remaining_tasks{name="full"}', values: 5x10}
      - {series: 'millrace_paused{name="full"}', values: 0x10}

      - {series: 'executor_queued_tasks{name="not-ours"}', values: 100x10}
      - {series: 'executor_queue_remaining_tasks{name="not-ours"}', values: 0x10}
    alert_rule_test:
      - alertname: MillraceQueueAlmostFull
        eval_time: 6m
        exp_alerts:
          - exp_labels: {name: full, severity: warning}
            exp_annotations: {summary: A queue of pool full is 95% full}
