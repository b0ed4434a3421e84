package org.apache.fluss.server.kv.snapshot;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.apache.fluss.server.kv.snapshot.PeriodicSnapshotManager.SnapshotRunnable;

/** An idle bucket at offset 7. As in the proposed compaction, it is handed the tablet's lock. */
public final class KvTabletSnapshotTarget implements PeriodicSnapshotManager.SnapshotTarget {
    public static final long OFFSET = 7;

    private long logOffsetOfLatestSnapshot = OFFSET;

    @Override
    public Optional<SnapshotRunnable> initSnapshot(boolean force, Executor lock) {
        return force || logOffsetOfLatestSnapshot < OFFSET
                ? Optional.of(CompletableFuture.supplyAsync(SnapshotRunnable::new, lock).join())
                : Optional.empty();
    }
}
