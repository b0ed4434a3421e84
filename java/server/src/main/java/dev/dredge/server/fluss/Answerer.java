package dev.dredge.server.fluss;

import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Answers Dredge's requests. It is called on Fluss's RPC threads, and must not throw or wait. */
public interface Answerer {
    /** Only a server that has passed its checks may ask for the {@code caller}. */
    CompletableFuture<String> answer(String request, Supplier<Caller> caller);
}
