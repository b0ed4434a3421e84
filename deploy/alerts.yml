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

      - alert: DredgeMissing
        expr: >-
          (fluss_tabletserver_leaderCount unless on (instance) fluss_tabletserver_dredge_ready)
          or (fluss_coordinator_activeTabletServerCount unless on (instance) fluss_coordinator_dredge_ready)
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Fluss runs without Dredge on {{ $labels.instance }}. 'dredge cluster servers' says what to do.

      # The coordinator counts them, because a bucket often fails when its own server stops.
      - alert: DredgeBucketsFailed
        expr: increase(fluss_coordinator_dredge_failedBuckets[1h]) > 0
        labels:
          severity: warning
        annotations:
          summary: Buckets have failed. The coordinator's log and 'dredge cluster buckets ID' have their errors.

      - alert: DredgeOperationFailed
        expr: fluss_coordinator_dredge_state_operation{state="failed"} == 1
        labels:
          severity: warning
        annotations:
          summary: The latest compaction failed. 'dredge cluster list' names it.

      - alert: DredgeScheduleFailing
        expr: fluss_coordinator_dredge_failingSchedules > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A schedule has stopped succeeding. 'dredge cluster status' names it, and says why.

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
