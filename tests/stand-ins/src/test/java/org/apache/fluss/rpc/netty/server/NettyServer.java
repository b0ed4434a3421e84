package org.apache.fluss.rpc.netty.server;

import java.util.List;
import org.apache.fluss.metrics.Gauge;

/** As on Fluss's main branch, where the gauge captures the server. */
public final class NettyServer {
    private final List<ServerRpcResources> resources;

    public NettyServer(RequestProcessorPool pool) {
        resources = List.of(new ServerRpcResources(pool));
    }

    public Gauge<Integer> gauge() {
        return () -> resources.size();
    }
}
