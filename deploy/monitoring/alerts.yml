# Prometheus rules. They take each job for one version of one deployment.
groups:
  - name: freshet
    rules:
      - alert: FreshetNotReady
        expr: freshet_ready == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} is not ready for calls"
      - alert: FreshetDown
        expr: up == 0 and on (job, instance) max_over_time(freshet_ready[1d])
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} does not answer"
      - alert: FreshetSourceLagging
        expr: max by (job, source) (freshet_source_lag_seconds) > max by (job, source) (freshet_source_lag_limit_seconds)
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "The features of {{ $labels.source }} are LAGGING"
      - alert: FreshetEventsDeletedUnread
        expr: increase(freshet_dead_letters_total{reason="DELETED"}[1h]) > 0
        for: 0m
        labels:
          severity: critical
        annotations:
          summary: "Retention removed records of {{ $labels.source }} before they were counted"
      - alert: FreshetDeadLetters
        expr: sum by (job, source, reason) (increase(freshet_dead_letters_total[10m])) > 10
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.source }} has {{ $labels.reason }} dead letters"
      - alert: FreshetLateEvents
        expr: sum by (job, source) (rate(freshet_late_events_total[10m])) > 0.01 * sum by (job, source) (rate(freshet_events_total[10m]))
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Over 1% of {{ $labels.source }} comes after its grace"
      - alert: FreshetSlowCalls
        expr: histogram_quantile(0.99, sum by (job, call, le) (rate(freshet_call_seconds_bucket{call=~"read|score"}[5m]))) > 0.25
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "The p99 of {{ $labels.call }} calls is over 250 ms"
      - alert: FreshetSheddingLoad
        expr: rate(freshet_shed_calls_total[5m]) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} turns calls away"
      - alert: FreshetNoStandby
        expr: count by (job) (freshet_replica_lag_seconds{role="active"}) > (count by (job) (freshet_replica_lag_seconds{role="standby"} < 60) or 0 * max by (job) (freshet_instances)) and max by (job) (freshet_instances) > 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Some partition has no standby that is caught up"
      - alert: FreshetFeatureDrift
        expr: max by (job, scorer, feature) (freshet_feature_drift_psi) > 0.25
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.feature }} of {{ $labels.scorer }} has drifted"
