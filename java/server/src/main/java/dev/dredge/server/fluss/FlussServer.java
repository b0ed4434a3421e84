package dev.dredge.server.fluss;

import java.lang.reflect.Field;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import org.apache.fluss.metadata.TableBucket;
import org.apache.fluss.metrics.Gauge;
import org.apache.fluss.metrics.Metric;
import org.apache.fluss.metrics.groups.AbstractMetricGroup;
import org.apache.fluss.metrics.groups.MetricGroup;
import org.apache.fluss.rpc.netty.server.RequestHandler;
import org.apache.fluss.rpc.protocol.RequestType;
import org.apache.fluss.server.authorizer.Authorizer;
import org.apache.fluss.server.replica.ReplicaManager;
import org.apache.fluss.server.tablet.TabletService;
import org.apache.fluss.server.zk.ZooKeeperClient;

/** The CoordinatorServer or TabletServer that Dredge runs in. */
public final class FlussServer {
    private static final String POOL = "org.apache.fluss.rpc.netty.server.RequestProcessorPool";

    private final Object service;

    /** A group of the server, as reporters see it. */
    private final MetricGroup shownGroup;

    private FlussServer(Object service, MetricGroup shownGroup) {
        this.service = service;
        this.shownGroup = shownGroup;
    }

    /**
     * One of the server's gauges is a lambda that has captured the pool of RPC workers. Given that
     * one, this routes Dredge's requests to {@code requests}. The workers have not started yet.
     */
    public static Optional<FlussServer> attach(
            Metric metric,
            MetricGroup group,
            BiFunction<String, Caller, CompletableFuture<String>> requests) {
        return capturedPool(metric).map(pool -> new FlussServer(attachTo(pool, requests), group));
    }

    /** Fails unless this Fluss has all that Dredge needs. */
    public void probe() {
        Member.probeAll();
    }

    /** The root of the server's metrics. */
    public MetricGroup metricGroup() {
        AbstractMetricGroup group = (AbstractMetricGroup) Member.REAL_GROUP.of(shownGroup);
        while (group.getParent() != null) {
            group = group.getParent();
        }
        return group;
    }

    public boolean isTabletServer() {
        return service instanceof TabletService;
    }

    public HeldBucket open(TableBucket bucket) throws InterruptedException {
        return new HeldBucket(
                (ReplicaManager) Member.REPLICA_MANAGER.of(service),
                (ZooKeeperClient) Member.ZOOKEEPER.of(service),
                bucket);
    }

    /** Gives the server's RPC service. */
    private static Object attachTo(
            Object pool, BiFunction<String, Caller, CompletableFuture<String>> requests) {
        // All processors share one service and one array of handlers.
        Object processor = ((Object[]) Member.PROCESSORS.of(pool))[0];
        Object service = Member.SERVICE.of(processor);
        Authorizer authorizer = (Authorizer) Member.AUTHORIZER.of(service);
        RequestHandler<?>[] handlers = (RequestHandler<?>[]) Member.REQUEST_HANDLERS.of(processor);
        int index = RequestType.FLUSS.id;
        handlers[index] = new RequestFilter(handlers[index], authorizer, requests);
        return service;
    }

    private static Optional<Object> capturedPool(Metric metric) {
        if (!(metric instanceof Gauge)) {
            return Optional.empty();
        }
        for (Field field : metric.getClass().getDeclaredFields()) {
            if (field.getType().getName().equals(POOL)) {
                field.setAccessible(true);
                try {
                    return Optional.of(field.get(metric));
                } catch (IllegalAccessException e) {
                    throw new IllegalStateException(e);
                }
            }
        }
        return Optional.empty();
    }
}
