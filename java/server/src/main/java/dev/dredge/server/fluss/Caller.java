package dev.dredge.server.fluss;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import dev.dredge.internal.Host;
import java.net.InetAddress;
import java.net.UnknownHostException;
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
        return principalOf(session).getName();
    }

    public long waitedMillis() {
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - arrivalNanos);
    }

    @Override
    public JsonElement answer(String op, JsonObject request) {
        return op.equals("session") ? stored(session) : authorize(authorizer, session, request);
    }

    /** For the creator of a schedule, who has long gone. */
    static JsonElement authorizeStored(Object service, JsonObject request)
            throws UnknownHostException {
        JsonObject stored = request.getAsJsonObject("session");
        Session session =
                new Session(
                        (short) 0,
                        stored.get("listener").getAsString(),
                        stored.get("is_internal").getAsBoolean(),
                        InetAddress.getByName(stored.get("address").getAsString()),
                        new FlussPrincipal(
                                stored.get("name").getAsString(),
                                stored.get("type").getAsString()));
        return authorize((Authorizer) Internals.AUTHORIZER.of(service), session, request);
    }

    private static JsonObject stored(Session session) {
        JsonObject stored = new JsonObject();
        stored.addProperty("listener", session.getListenerName());
        stored.addProperty("is_internal", session.isInternal());
        stored.addProperty("address", session.getInetAddress().getHostAddress());
        stored.addProperty("name", principalOf(session).getName());
        stored.addProperty("type", principalOf(session).getType());
        return stored;
    }

    private static FlussPrincipal principalOf(Session session) {
        return session.getPrincipal() == null ? FlussPrincipal.ANONYMOUS : session.getPrincipal();
    }

    private static JsonElement authorize(
            Authorizer authorizer, Session session, JsonObject request) {
        OperationType right = OperationType.valueOf(request.get("right").getAsString());
        Resource resource = resource(request.getAsJsonObject("resource"));
        return new JsonPrimitive(
                authorizer == null || authorizer.isAuthorized(session, right, resource));
    }

    private static Resource resource(JsonObject named) {
        if (!named.has("database")) {
            return Resource.cluster();
        }
        String database = named.get("database").getAsString();
        return named.has("table")
                ? Resource.table(database, named.get("table").getAsString())
                : Resource.database(database);
    }
}
