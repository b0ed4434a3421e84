package org.apache.fluss.rpc.netty.server;

final class ServerRpcResources {
    private final RequestProcessorPool workerPool;

    ServerRpcResources(RequestProcessorPool workerPool) {
        this.workerPool = workerPool;
    }
}
