# Alerts for Millrace pools. docs/troubleshooting.md says what to do about each finding.
groups:
  - name: millrace
    rules:
      - alert: MillraceStalled
        expr: millrace_findings{severity="critical"} > 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: 'Pool {{ $labels.name }} cannot go on: {{ $labels.kind }}'
          description: 'Run `millrace diagnose PID` on {{ $labels.instance }} for the stacks and the remedy.'

      # Refusals have rules of their own, below.
      - alert: MillraceFinding
        expr: millrace_findings{severity="warning", kind!="refusals"} > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: 'Pool {{ $labels.name }} has found {{ $labels.kind }}'
          description: 'Run `millrace diagnose PID` on {{ $labels.instance }} for the evidence and the remedy.'

      - alert: MillraceRefusingTasks
        expr: rate(millrace_refused_tasks_total[2m]) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: 'Pool {{ $labels.name }} refuses {{ $value | humanize }} tasks a second ({{ $labels.reason }})'

      - alert: MillraceLosingTasks
        expr: rate(millrace_ended_tasks_total{outcome=~"dropped|shed|expired"}[2m]) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: 'In pool {{ $labels.name }}, {{ $value | humanize }} tasks a second are {{ $labels.outcome }}'

      - alert: MillraceTasksFailing
        expr: |
          sum without (outcome) (rate(millrace_ended_tasks_total{outcome="failed"}[5m]))
            / rate(executor_completed_tasks_total[5m]) > 0.05
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: '{{ $value | humanizePercentage }} of the tasks of pool {{ $labels.name }} throw'

      - alert: MillraceQueueAlmostFull
        expr: millrace_queue_usage > 0.9
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: 'A queue of pool {{ $labels.name }} is {{ $value | humanizePercentage }} full'

      - alert: MillraceLongWait
        expr: millrace_oldest_wait_seconds > 5
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: 'A task has waited {{ $value | humanizeDuration }} to start in pool {{ $labels.name }}'

      - alert: MillraceLateTimers
        expr: rate(millrace_timer_lateness_seconds_sum[5m]) / rate(millrace_timer_lateness_seconds_count[5m]) > 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: 'Timers of pool {{ $labels.name }} start {{ $value | humanizeDuration }} late on average'

      # To be at its limit is a group's job. It is trouble only when tasks wait long for it.
      - alert: MillraceGroupAtLimit
        expr: millrace_group_oldest_wait_seconds > 5 and millrace_group_running_tasks >= millrace_group_limit_tasks
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: 'Group {{ $labels.group }} of pool {{ $labels.name }} is at its limit, and a task has waited {{ $value | humanizeDuration }}'

      - alert: MillraceGroupQueueAlmostFull
        expr: millrace_group_queue_usage > 0.9
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: 'A queue of group {{ $labels.group }} of pool {{ $labels.name }} is {{ $value | humanizePercentage }} full'

      # A small group can fail wholly and hardly show in its pool's share.
      - alert: MillraceGroupTasksFailing
        expr: |
          sum without (outcome) (rate(millrace_group_ended_tasks_total{outcome="failed"}[5m]))
            / sum without (outcome) (rate(millrace_group_ended_tasks_total{outcome=~"completed|failed"}[5m])) > 0.05
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: '{{ $value | humanizePercentage }} of the tasks of group {{ $labels.group }} of pool {{ $labels.name }} throw'

      - alert: MillraceGroupLeftPaused
        expr: millrace_group_queued_tasks > 0 and millrace_group_paused == 1
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: 'Group {{ $labels.group }} of pool {{ $labels.name }} is paused, and {{ $value }} tasks wait'
