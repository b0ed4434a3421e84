# Prometheus alert rules for Dredge. Add this file to rule_files, and fit the times to your cluster.
groups:
  - name: dredge
    rules:
      - alert: DredgeNotReady
        expr: fluss_tabletserver_dredge_ready == 0 or fluss_coordinator_dredge_ready == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Dredge is off on {{ $labels.instance }}. 'dredge cluster servers' says why.

      - alert: DredgeBucketsFailed
        expr: increase(fluss_tabletserver_dredge_result_buckets{result="failed"}[1h]) > 0
        labels:
          severity: warning
        annotations:
          summary: Buckets failed on {{ $labels.instance }}. 'dredge cluster buckets ID' has their errors.

      - alert: DredgeOperationFailed
        expr: fluss_coordinator_dredge_state_operation{state="failed"} == 1
        labels:
          severity: warning
        annotations:
          summary: The latest compaction failed. 'dredge cluster list' names it.

      - alert: DredgeHeldUp
        expr: fluss_tabletserver_dredge_reason_waitingBuckets{reason=~"disk|writers|server|snapshot"} > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Compaction on {{ $labels.instance }} waits for {{ $labels.reason }}.

      - alert: DredgeStuck
        expr: fluss_tabletserver_dredge_phase_seconds{phase=~"snapshotting|committing|cleaning_up"} > 1800
        labels:
          severity: warning
        annotations:
          summary: A bucket on {{ $labels.instance }} has been {{ $labels.phase }} for half an hour.

      - alert: DredgeNotStopping
        expr: fluss_coordinator_dredge_state_operation{state="cancelling"} == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A cancelled compaction does not end. 'dredge cluster cancel ID --abandon' frees the cluster.
