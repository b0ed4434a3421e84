package org.apache.fluss.rpc.netty.server;

public final class RequestProcessorPool {}
