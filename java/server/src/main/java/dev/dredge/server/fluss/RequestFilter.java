package dev.dredge.server.fluss;

import org.apache.fluss.metadata.DatabaseDescriptor;
import org.apache.fluss.rpc.messages.GetDatabaseInfoRequest;
import org.apache.fluss.rpc.messages.GetDatabaseInfoResponse;
import org.apache.fluss.rpc.netty.server.FlussRequest;
import org.apache.fluss.rpc.netty.server.RequestHandler;
import org.apache.fluss.rpc.protocol.RequestType;

/**
 * Stands before Fluss's request handler. A Dredge request asks about a database whose name no real
 * one can have, and its reply is that database's comment. Everything else passes untouched.
 */
final class RequestFilter implements RequestHandler<FlussRequest> {
    private static final String PREFIX = "$dredge:";

    private final RequestHandler<FlussRequest> fluss;
    private final Object service;
    private final Answerer dredge;

    @SuppressWarnings("unchecked")
    RequestFilter(RequestHandler<?> fluss, Object service, Answerer dredge) {
        this.fluss = (RequestHandler<FlussRequest>) fluss;
        this.service = service;
        this.dredge = dredge;
    }

    @Override
    public RequestType requestType() {
        return fluss.requestType();
    }

    @Override
    public void processRequest(FlussRequest request) {
        String name =
                request.getMessage() instanceof GetDatabaseInfoRequest
                        ? ((GetDatabaseInfoRequest) request.getMessage()).getDatabaseName()
                        : "";
        if (!name.startsWith(PREFIX)) {
            fluss.processRequest(request);
            return;
        }
        request.setRequestDequeTimeMs(System.currentTimeMillis());
        dredge.answer(name.substring(PREFIX.length()), () -> new Caller(request, service))
                .thenApply(RequestFilter::response)
                .whenComplete(
                        (response, failure) -> {
                            request.setRequestCompletedTimeMs(System.currentTimeMillis());
                            if (failure == null) {
                                request.complete(response);
                            } else {
                                request.fail(failure);
                            }
                        });
    }

    private static GetDatabaseInfoResponse response(String reply) {
        return new GetDatabaseInfoResponse()
                .setDatabaseJson(DatabaseDescriptor.builder().comment(reply).build().toJsonBytes())
                .setCreatedTime(0)
                .setModifiedTime(0);
    }
}
