package dev.dredge.server.fluss;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Optional;
import org.apache.fluss.server.kv.snapshot.PeriodicSnapshotManager;
import org.apache.fluss.server.kv.snapshot.PeriodicSnapshotManager.SnapshotRunnable;
import org.apache.fluss.server.kv.snapshot.PeriodicSnapshotManager.SnapshotTarget;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Snapshots of a bucket that has not been written since its last one, which Fluss skips.
 *
 * <p>Fluss stops a bucket's snapshots for good when one cannot begin. So a periodic snapshot that
 * only Dredge wanted goes through a stand-in for Fluss's target, which keeps the failure from it.
 */
final class IdleSnapshots implements InvocationHandler {
    private static final Logger LOG = LoggerFactory.getLogger(IdleSnapshots.class);

    private final PeriodicSnapshotManager manager;
    private final SnapshotTarget target;
    private final long logOffset;

    private IdleSnapshots(PeriodicSnapshotManager manager, long logOffset) {
        this.manager = manager;
        this.target = targetOf(manager);
        this.logOffset = logOffset;
    }

    /** Fluss's own, also while there is a stand-in. */
    static SnapshotTarget targetOf(PeriodicSnapshotManager manager) {
        Object target = Member.TARGET.of(manager);
        return Proxy.isProxyClass(target.getClass())
                ? ((IdleSnapshots) Proxy.getInvocationHandler(target)).target
                : (SnapshotTarget) target;
    }

    /** Lets one periodic snapshot run at that offset. The caller holds the bucket's timer. */
    static void allowNext(PeriodicSnapshotManager manager, long logOffset) {
        Member.TARGET.set(
                manager,
                Proxy.newProxyInstance(
                        SnapshotTarget.class.getClassLoader(),
                        new Class<?>[] {SnapshotTarget.class},
                        new IdleSnapshots(manager, logOffset)));
    }

    /**
     * Under the tablet's lock. Empty if the bucket is behind that offset, as when a lagging
     * follower has lowered it: a snapshot must not go backwards.
     */
    static Optional<SnapshotRunnable> initAt(SnapshotTarget target, long logOffset)
            throws Exception {
        Object latestOffset = Member.SNAPSHOT_OFFSET.of(target);
        Member.SNAPSHOT_OFFSET.set(target, logOffset - 1);
        try {
            return target.initSnapshot();
        } finally {
            Member.SNAPSHOT_OFFSET.set(target, latestOffset);
        }
    }

    @Override
    public Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
        try {
            return method.getName().equals("initSnapshot")
                    ? initPeriodic()
                    : method.invoke(target, arguments);
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }

    private Optional<SnapshotRunnable> initPeriodic() throws Exception {
        Optional<SnapshotRunnable> snapshot = target.initSnapshot();
        try {
            snapshot = snapshot.isPresent() ? snapshot : initAt(target, logOffset);
        } catch (Exception e) {
            LOG.warn("A snapshot that releases old files could not begin. It is tried again.", e);
        }
        if (snapshot.isPresent()) {
            Member.TARGET.set(manager, target);
        }
        return snapshot;
    }
}
