package dev.dredge.server.fluss;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import dev.dredge.internal.Links;
import dev.dredge.internal.RocksJava;
import java.net.UnknownHostException;
import java.util.Optional;
import org.apache.fluss.metadata.TableBucket;
import org.apache.fluss.metrics.Gauge;
import org.apache.fluss.metrics.Metric;
import org.apache.fluss.metrics.groups.AbstractMetricGroup;
import org.apache.fluss.metrics.groups.MetricGroup;
import org.apache.fluss.rpc.netty.server.RequestHandler;
import org.apache.fluss.rpc.protocol.RequestType;
import org.apache.fluss.server.replica.ReplicaManager;
import org.apache.fluss.server.tablet.TabletService;
import org.apache.fluss.server.zk.ZooKeeperClient;

/** The CoordinatorServer or TabletServer that Dredge runs in. */
public final class FlussServer {
    private final Object service;

    /** A group of the server, as reporters see it. */
    private final MetricGroup shownGroup;

    private FlussServer(Object service, MetricGroup shownGroup) {
        this.service = service;
        this.shownGroup = shownGroup;
    }

    /**
     * Given the gauge that leads to the RPC workers, this routes Dredge's requests to {@code
     * requests}. The workers have not started yet.
     */
    public static Optional<FlussServer> attach(Metric metric, MetricGroup group, Answerer requests)
            throws IllegalAccessException {
        if (!(metric instanceof Gauge)) {
            return Optional.empty();
        }
        return Versions.workerPool(metric)
                .map(pool -> new FlussServer(attachTo(pool, requests), group));
    }

    /** Fails, naming the member, unless Fluss and its RocksJava have all that reflection needs. */
    public static void checkMembers() {
        for (Internals each : Internals.values()) {
            each.member.check();
        }
        Versions.check();
        RocksJava.of(Internals.DB.member.type());
    }

    /** The root of the server's metrics. */
    public MetricGroup metricGroup() {
        AbstractMetricGroup group = (AbstractMetricGroup) Internals.REAL_GROUP.of(shownGroup);
        while (group.getParent() != null) {
            group = group.getParent();
        }
        return group;
    }

    public boolean isTabletServer() {
        return service instanceof TabletService;
    }

    public boolean isStandby() throws ReflectiveOperationException {
        return !isTabletServer() && Versions.isStandby(service);
    }

    /** Holds none of Fluss's locks, since it may restore the bucket. */
    public void wake(TableBucket bucket) throws Exception {
        Versions.wake(HeldBucket.replicaOf(replicas(), bucket).getKvTablet());
    }

    public HeldBucket open(TableBucket bucket) throws InterruptedException {
        return new HeldBucket(replicas(), zooKeeper(), bucket);
    }

    public JsonElement authorize(JsonObject request) throws UnknownHostException {
        return Caller.authorizeStored(service, request);
    }

    public LocalReplicas localReplicas() {
        return new LocalReplicas(replicas(), zooKeeper());
    }

    private ZooKeeperClient zooKeeper() {
        return (ZooKeeperClient) Internals.ZOOKEEPER.of(service);
    }

    private ReplicaManager replicas() {
        return (ReplicaManager) Internals.REPLICA_MANAGER.of(service);
    }

    /** Gives the server's RPC service. */
    private static Object attachTo(Object pool, Answerer requests) {
        // Each of Fluss's own requests will pass through it.
        Links.check(RequestFilter.class);
        // All processors share one service and one array of handlers.
        Object processor = ((Object[]) Internals.PROCESSORS.of(pool))[0];
        Object service = Internals.SERVICE.of(processor);
        RequestHandler<?>[] handlers =
                (RequestHandler<?>[]) Internals.REQUEST_HANDLERS.of(processor);
        int index = RequestType.FLUSS.id;
        handlers[index] = new RequestFilter(handlers[index], service, requests);
        return service;
    }
}
