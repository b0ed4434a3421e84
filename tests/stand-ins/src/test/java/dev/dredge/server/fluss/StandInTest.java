package dev.dredge.server.fluss;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.fluss.rpc.netty.server.NettyServer;
import org.apache.fluss.rpc.netty.server.RequestProcessorPool;
import org.apache.fluss.server.kv.snapshot.KvTabletSnapshotTarget;
import org.apache.fluss.server.kv.snapshot.PeriodicSnapshotManager;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Fluss's main branch, and its proposed compaction, as far as their source tells. */
class StandInTest {
    private final ScheduledThreadPoolExecutor executor = new ScheduledThreadPoolExecutor(1);
    private final PeriodicSnapshotManager manager =
            new PeriodicSnapshotManager(executor, new KvTabletSnapshotTarget());
    private final SnapshotTimer timer = new SnapshotTimer(manager);

    @BeforeEach
    void countOnlyLiveTasks() {
        executor.setRemoveOnCancelPolicy(true);
    }

    @AfterEach
    void stop() {
        executor.shutdownNow();
    }

    @Test
    void theWorkersAreFoundBehindAGaugeOfTheServer() throws Exception {
        RequestProcessorPool pool = new RequestProcessorPool();
        assertThat(Versions.workerPool(new NettyServer(pool).gauge())).containsSame(pool);
    }

    @Test
    void flussCompactionWaitsForOurSnapshot() {
        assertThat(timer.hold()).isTrue();
        manager.triggerSnapshotAfterCompaction();
        assertThat(manager.isTakingOwnSnapshot()).isFalse();

        timer.release(true);

        assertThat(manager.isTakingOwnSnapshot()).isTrue();
        manager.endOwnSnapshot();
        assertThat(executor.getQueue()).hasSize(1);
    }

    @Test
    void weWaitForTheSnapshotOfFlussCompaction() {
        manager.triggerSnapshotAfterCompaction();
        assertThat(timer.hold()).isFalse();

        manager.endOwnSnapshot();

        assertThat(timer.hold()).isTrue();
        assertThat(executor.getQueue()).isEmpty();
        timer.release(false);
        assertThat(executor.getQueue()).hasSize(1);
    }

    @Test
    void anIdleBucketsSnapshotIsTakenUnderTheLockThatFlussPasses() {
        AtomicInteger locked = new AtomicInteger();
        Executor lock =
                task -> {
                    locked.incrementAndGet();
                    task.run();
                };
        IdleSnapshots.allowNext(manager, KvTabletSnapshotTarget.OFFSET);

        assertThat(manager.target().initSnapshot(false, lock)).isPresent();

        assertThat(locked).hasValue(1);
        assertThat(manager.target().initSnapshot(false, lock)).isEmpty();
    }
}
