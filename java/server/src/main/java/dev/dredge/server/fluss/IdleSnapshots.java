package dev.dredge.server.fluss;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Optional;
import java.util.concurrent.Callable;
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
        Object target = Internals.TARGET.of(manager);
        return Proxy.isProxyClass(target.getClass())
                ? ((IdleSnapshots) Proxy.getInvocationHandler(target)).target
                : (SnapshotTarget) target;
    }

    /** Lets one periodic snapshot run at that offset. The caller holds the bucket's timer. */
    static void allowNext(PeriodicSnapshotManager manager, long logOffset) {
        Internals.TARGET.set(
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
    static Optional<SnapshotRunnable> initAt(
            SnapshotTarget target, long logOffset, Callable<Optional<SnapshotRunnable>> init)
            throws Exception {
        Object latestOffset = Internals.SNAPSHOT_OFFSET.of(target);
        Internals.SNAPSHOT_OFFSET.set(target, logOffset - 1);
        try {
            return init.call();
        } finally {
            Internals.SNAPSHOT_OFFSET.set(target, latestOffset);
        }
    }

    @Override
    public Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
        try {
            return method.getName().equals("initSnapshot")
                    ? initPeriodic(() -> init(method, arguments))
                    : method.invoke(target, arguments);
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }

    /** Fluss's own proposed compaction passes the tablet's lock as an argument. */
    @SuppressWarnings("unchecked")
    private Optional<SnapshotRunnable> init(Method method, Object[] arguments) throws Exception {
        return (Optional<SnapshotRunnable>) method.invoke(target, arguments);
    }

    private Optional<SnapshotRunnable> initPeriodic(Callable<Optional<SnapshotRunnable>> init)
            throws Exception {
        Optional<SnapshotRunnable> snapshot = init.call();
        try {
            snapshot = snapshot.isPresent() ? snapshot : initAt(target, logOffset, init);
        } catch (Exception e) {
            LOG.warn("A snapshot that releases old files could not begin. It is tried again.", e);
        }
        if (snapshot.isPresent()) {
            Internals.TARGET.set(manager, target);
        }
        return snapshot;
    }
}
