package dev.dredge.server.fluss;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import dev.dredge.internal.Host;
import java.util.concurrent.TimeUnit;
import org.apache.fluss.rpc.netty.server.FlussRequest;
import org.apache.fluss.rpc.netty.server.Session;
import org.apache.fluss.security.acl.FlussPrincipal;
import org.apache.fluss.security.acl.OperationType;
import org.apache.fluss.security.acl.Resource;
import org.apache.fluss.server.authorizer.Authorizer;

/** The sender of a request. Tells Rust what Fluss's ACLs allow them. */
public final class Caller implements Host {
    private final long arrivalNanos = System.nanoTime();
    private final Session session;

    /** Null if the cluster has no ACLs. */
    private final Authorizer authorizer;

    Caller(FlussRequest request, Object service) {
        authorizer = (Authorizer) Internals.AUTHORIZER.of(service);
        session =
                new Session(
                        request.getApiVersion(),
                        request.getListenerName(),
                        request.isInternal(),
                        request.getAddress(),
                        request.getPrincipal());
    }

    public String principal() {
        FlussPrincipal principal = session.getPrincipal();
        return (principal == null ? FlussPrincipal.ANONYMOUS : principal).getName();
    }

    public long waitedMillis() {
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - arrivalNanos);
    }

    @Override
    public JsonElement answer(String op, JsonObject request) {
        OperationType right = OperationType.valueOf(request.get("right").getAsString());
        Resource resource = resource(request.getAsJsonObject("scope"));
        return new JsonPrimitive(
                authorizer == null || authorizer.isAuthorized(session, right, resource));
    }

    private static Resource resource(JsonObject scope) {
        if (!scope.has("database")) {
            return Resource.cluster();
        }
        String database = scope.get("database").getAsString();
        return scope.has("table")
                ? Resource.table(database, scope.get("table").getAsString())
                : Resource.database(database);
    }
}
