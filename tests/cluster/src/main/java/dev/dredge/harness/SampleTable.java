package dev.dredge.harness;

import java.util.ArrayList;
import java.util.Base64;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.fluss.client.admin.Admin;
import org.apache.fluss.client.admin.OffsetSpec;
import org.apache.fluss.client.lookup.Lookuper;
import org.apache.fluss.client.metadata.KvSnapshots;
import org.apache.fluss.client.table.Table;
import org.apache.fluss.client.table.writer.UpsertWriter;
import org.apache.fluss.metadata.DatabaseDescriptor;
import org.apache.fluss.metadata.Schema;
import org.apache.fluss.metadata.TableBucket;
import org.apache.fluss.metadata.TableDescriptor;
import org.apache.fluss.metadata.TablePath;
import org.apache.fluss.row.BinaryString;
import org.apache.fluss.row.GenericRow;
import org.apache.fluss.types.DataTypes;

/** A primary-key table of (id, payload) that remembers what it should hold. */
public final class SampleTable {
    private static final int PAYLOAD_BYTES = 150;
    private static final int BATCH_ROWS = 10_000;
    private static final int DELETED = -1;

    private final Admin admin;
    private final TablePath path;
    private final int bucketCount;
    private final Table table;

    /** The version of each id that was ever written. A payload follows from its id and version. */
    private final Map<Integer, Integer> versions = new ConcurrentHashMap<>();

    /** Creates the table, and its database if need be. */
    public SampleTable(LocalCluster cluster, TablePath path, int bucketCount) throws Exception {
        this.admin = cluster.admin();
        this.path = path;
        this.bucketCount = bucketCount;
        Schema schema =
                Schema.newBuilder()
                        .column("id", DataTypes.INT())
                        .column("payload", DataTypes.STRING())
                        .primaryKey("id")
                        .build();
        admin.createDatabase(path.getDatabaseName(), DatabaseDescriptor.EMPTY, true).get();
        admin.createTable(
                        path,
                        TableDescriptor.builder().schema(schema).distributedBy(bucketCount).build(),
                        false)
                .get();
        awaitLeaders();
        this.table = cluster.connection().getTable(path);
    }

    public TablePath path() {
        return path;
    }

    /** Waits until every bucket has a leader that answers. */
    public void awaitLeaders() throws Exception {
        Wait.until(
                "every bucket of " + path + " has a leader",
                () -> {
                    try {
                        return logEndOffsets().size() == bucketCount;
                    } catch (Exception noLeader) {
                        return false;
                    }
                });
    }

    /** Writes this version, 0 or more, of each row. */
    public void upsert(IntStream ids, int version) throws Exception {
        UpsertWriter writer = table.newUpsert().createWriter();
        List<CompletableFuture<?>> writes = new ArrayList<>();
        for (int id : ids.toArray()) {
            writes.add(
                    version == DELETED
                            ? writer.delete(GenericRow.of(id, null))
                            : writer.upsert(
                                    GenericRow.of(
                                            id, BinaryString.fromString(payload(id, version)))));
            versions.put(id, version);
            if (writes.size() == BATCH_ROWS) {
                finish(writer, writes);
            }
        }
        finish(writer, writes);
    }

    public void delete(IntStream ids) throws Exception {
        upsert(ids, DELETED);
    }

    /** Writes ids 0 to {@code rows - 1}, then deletes the odd ones. */
    public void loadAndDeleteHalf(int rows) throws Exception {
        upsert(IntStream.range(0, rows), 0);
        delete(IntStream.range(0, rows).filter(id -> id % 2 == 1));
    }

    private static void finish(UpsertWriter writer, List<CompletableFuture<?>> writes)
            throws Exception {
        writer.flush();
        for (CompletableFuture<?> write : writes) {
            write.get();
        }
        writes.clear();
    }

    public long liveRowCount() {
        return versions.values().stream().filter(version -> version != DELETED).count();
    }

    /**
     * Looks up every id that was ever written, deleted ones too, and gives those that are wrong.
     */
    public List<Integer> wrongRows() throws Exception {
        return wrongRows(versions.keySet());
    }

    /** No other thread may write these ids meanwhile. */
    public List<Integer> wrongRows(Collection<Integer> ids) throws Exception {
        Lookuper lookuper = table.newLookup().createLookuper();
        Map<Integer, CompletableFuture<String>> found = new ConcurrentHashMap<>();
        for (int id : ids) {
            found.put(
                    id,
                    lookuper.lookup(GenericRow.of(id))
                            .thenApply(result -> result.getSingletonRow())
                            .thenApply(row -> row == null ? null : row.getString(1).toString()));
        }
        List<Integer> wrong = new ArrayList<>();
        for (int id : ids) {
            if (!Objects.equals(
                    found.get(id).get(), payload(id, versions.getOrDefault(id, DELETED)))) {
                wrong.add(id);
            }
        }
        return wrong;
    }

    private static String payload(int id, int version) {
        if (version == DELETED) {
            return null;
        }
        byte[] bytes = new byte[PAYLOAD_BYTES];
        new SplittableRandom(((long) version << Integer.SIZE) + id).nextBytes(bytes);
        return Base64.getEncoder().encodeToString(bytes);
    }

    /** The latest snapshot of each bucket that has one, in bucket order. */
    public List<Snapshot> latestSnapshots() throws Exception {
        KvSnapshots latest = admin.getLatestKvSnapshots(path).get();
        List<Snapshot> snapshots = new ArrayList<>();
        for (int bucket = 0; bucket < bucketCount; bucket++) {
            OptionalLong id = latest.getSnapshotId(bucket);
            if (id.isPresent()) {
                snapshots.add(
                        new Snapshot(
                                admin,
                                new TableBucket(latest.getTableId(), bucket),
                                id.getAsLong()));
            }
        }
        return snapshots;
    }

    /** Waits until Fluss's periodic snapshots hold every write so far, and gives them. */
    public List<Snapshot> awaitSnapshots() throws Exception {
        Map<Integer, Long> ends = logEndOffsets();
        Wait.until(
                "snapshots of " + path + " reach the offsets " + ends,
                () -> {
                    KvSnapshots latest = admin.getLatestKvSnapshots(path).get();
                    return ends.keySet().stream()
                            .allMatch(
                                    bucket ->
                                            latest.getLogOffset(bucket).orElse(0)
                                                    >= ends.get(bucket));
                });
        return latestSnapshots();
    }

    private Map<Integer, Long> logEndOffsets() throws Exception {
        List<Integer> buckets =
                IntStream.range(0, bucketCount).boxed().collect(Collectors.toList());
        return admin.listOffsets(path, buckets, new OffsetSpec.LatestSpec()).all().get();
    }
}
