package dev.dredge.e2e;

import dev.dredge.harness.Fluss;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntToLongFunction;
import org.apache.fluss.client.Connection;
import org.apache.fluss.client.ConnectionFactory;
import org.apache.fluss.client.admin.Admin;
import org.apache.fluss.client.lookup.LookupResult;
import org.apache.fluss.client.lookup.Lookuper;
import org.apache.fluss.client.metadata.KvSnapshots;
import org.apache.fluss.client.table.Table;
import org.apache.fluss.client.table.writer.UpsertWriter;
import org.apache.fluss.config.ConfigOptions;
import org.apache.fluss.config.Configuration;
import org.apache.fluss.metadata.Schema;
import org.apache.fluss.metadata.TableBucket;
import org.apache.fluss.metadata.TableDescriptor;
import org.apache.fluss.metadata.TablePath;
import org.apache.fluss.row.BinaryString;
import org.apache.fluss.row.GenericRow;
import org.apache.fluss.row.InternalRow;
import org.apache.fluss.types.DataTypes;

/** A table whose rows expire an hour after their event time. The client of 0.9.1 cannot use one. */
public interface TtlTable {
    long TTL_MILLIS = 3_600_000;

    /** Writes the ids from 0 up to {@code rows}. */
    void write(int rows, IntToLongFunction eventTime) throws Exception;

    /** The ids below {@code rows} that a lookup finds, with their whole payload. */
    List<Integer> found(int rows) throws Exception;

    /** The SST files of each bucket's latest snapshot. */
    List<Path> snapshotFiles() throws Exception;

    void close() throws Exception;

    static String payload(int id) {
        return "<row " + id + ">" + ".".repeat(100);
    }

    /** Creates the table {@code fluss.NAME}, through the chosen server's own client. */
    static TtlTable create(String servers, String name, int buckets) throws Exception {
        String client = TtlTable.class.getName() + "$Client";
        URL[] jars = {
            Fluss.clientJar().toUri().toURL(),
            TtlTable.class.getProtectionDomain().getCodeSource().getLocation()
        };
        ClassLoader loader =
                new URLClassLoader(jars, TtlTable.class.getClassLoader()) {
                    @Override
                    protected synchronized Class<?> loadClass(String type, boolean resolve)
                            throws ClassNotFoundException {
                        if (!type.startsWith("org.apache.fluss.") && !type.equals(client)) {
                            return super.loadClass(type, resolve);
                        }
                        return findLoadedClass(type) == null
                                ? findClass(type)
                                : findLoadedClass(type);
                    }
                };
        return (TtlTable)
                loader.loadClass(client)
                        .getConstructor(String.class, String.class, int.class)
                        .newInstance(servers, name, buckets);
    }

    /** Only {@link #create} loads this. */
    final class Client implements TtlTable {
        private final Connection connection;
        private final Table table;

        public Client(String servers, String name, int buckets) throws Exception {
            connection =
                    ConnectionFactory.createConnection(
                            Configuration.fromMap(Map.of("bootstrap.servers", servers)));
            Schema schema =
                    Schema.newBuilder()
                            .column("id", DataTypes.INT())
                            .column("at", DataTypes.BIGINT())
                            .column("payload", DataTypes.STRING())
                            .primaryKey("id")
                            .build();
            boolean isBeforeRelease =
                    List.of(ConfigOptions.class.getFields())
                            .toString()
                            .contains("TABLE_KV_ROW_TTL");
            String key = isBeforeRelease ? "table.kv.row.ttl" : "table.kv.ttl";
            TableDescriptor descriptor =
                    TableDescriptor.builder()
                            .schema(schema)
                            .distributedBy(buckets)
                            .property(key, TTL_MILLIS + "ms")
                            .property(key + ".time-column", "at")
                            .build();
            TablePath path = TablePath.of("fluss", name);
            connection.getAdmin().createTable(path, descriptor, false).get();
            table = connection.getTable(path);
        }

        @Override
        public void write(int rows, IntToLongFunction eventTime) throws Exception {
            UpsertWriter writer = table.newUpsert().createWriter();
            List<CompletableFuture<?>> writes = new ArrayList<>();
            for (int id = 0; id < rows; id++) {
                BinaryString payload = BinaryString.fromString(TtlTable.payload(id));
                writes.add(writer.upsert(GenericRow.of(id, eventTime.applyAsLong(id), payload)));
            }
            writer.flush();
            writes.forEach(CompletableFuture::join);
        }

        @Override
        public List<Integer> found(int rows) throws Exception {
            Lookuper lookuper = table.newLookup().createLookuper();
            List<CompletableFuture<LookupResult>> lookups = new ArrayList<>();
            for (int id = 0; id < rows; id++) {
                lookups.add(lookuper.lookup(GenericRow.of(id)));
            }
            List<Integer> found = new ArrayList<>();
            for (int id = 0; id < rows; id++) {
                InternalRow row = lookups.get(id).get().getSingletonRow();
                if (row != null && row.getString(2).toString().equals(TtlTable.payload(id))) {
                    found.add(id);
                }
            }
            return found;
        }

        @Override
        public List<Path> snapshotFiles() throws Exception {
            Admin admin = connection.getAdmin();
            KvSnapshots latest =
                    admin.getLatestKvSnapshots(table.getTableInfo().getTablePath()).get();
            List<Path> files = new ArrayList<>();
            for (int id : latest.getBucketIds()) {
                TableBucket bucket = new TableBucket(latest.getTableId(), id);
                admin
                        .getKvSnapshotMetadata(bucket, latest.getSnapshotId(id).getAsLong())
                        .get()
                        .getSnapshotFiles()
                        .stream()
                        .filter(file -> file.getFileName().endsWith(".sst"))
                        .forEach(file -> files.add(Path.of(file.getPath().getPath())));
            }
            return files;
        }

        @Override
        public void close() throws Exception {
            connection.close();
        }
    }
}
