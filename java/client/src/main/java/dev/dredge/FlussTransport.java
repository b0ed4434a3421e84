package dev.dredge;

import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.fluss.client.Connection;
import org.apache.fluss.client.FlussConnection;
import org.apache.fluss.client.admin.Admin;
import org.apache.fluss.exception.NetworkException;

/** Reaches the servers over the caller's connection, so Fluss's login and ACLs apply. */
final class FlussTransport implements Transport {
    private final Connection connection;
    private final Admin admin;

    FlussTransport(Connection connection) {
        this.connection = connection;
        this.admin = connection.getAdmin();
    }

    @Override
    public CompletableFuture<String> getDatabaseComment(String databaseName) {
        try {
            return admin.getDatabaseInfo(databaseName)
                    .thenApply(info -> info.getDatabaseDescriptor().getComment().orElse(""));
        } catch (NullPointerException noServer) {
            // This is how Fluss's client says that it knows no live TabletServer.
            throw new NetworkException("no TabletServer is running", noServer);
        }
    }

    /** Admin calls never refresh the server list, and a restarted server may have a new address. */
    @Override
    public void refreshServers() {
        try {
            if (connection instanceof FlussConnection) {
                ((FlussConnection) connection)
                        .getMetadataUpdater()
                        .updatePhysicalTableMetadata(Set.of());
            }
        } catch (RuntimeException | LinkageError ignored) {
            // The cluster is still down, or this Fluss has other internals: the old list stays.
        }
    }
}
