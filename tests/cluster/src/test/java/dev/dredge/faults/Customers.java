package dev.dredge.faults;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.harness.Folders;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.Wait;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.fluss.client.admin.OffsetSpec;
import org.apache.fluss.client.lookup.LookupResult;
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
import org.apache.fluss.row.InternalRow;
import org.apache.fluss.types.DataTypes;

/**
 * A table in which the keys and the rows of the customers to erase have markers. It finds them by
 * reading the bytes of every file, and never asks Dredge.
 */
final class Customers {
    private static final int FIRST_ROWS = 4000;
    private static final int ERASE_EVERY = 40;

    final TablePath path;
    private final LocalCluster cluster;
    private final Table table;
    private final int buckets;
    private final String keyMarker;
    private final String rowMarker;
    private int rows;
    private boolean areDeleted;

    /** Loads the table, and waits for Fluss's snapshots of it. */
    Customers(LocalCluster cluster, String database, int buckets, Map<String, String> properties)
            throws Exception {
        this.cluster = cluster;
        this.buckets = buckets;
        path = TablePath.of(database, "customers");
        keyMarker = "erased-key-" + Integer.toHexString(database.hashCode());
        rowMarker = keyMarker.replace("key", "row");
        Schema schema =
                Schema.newBuilder()
                        .column("email", DataTypes.STRING())
                        .column("address", DataTypes.STRING())
                        .primaryKey("email")
                        .build();
        TableDescriptor descriptor =
                TableDescriptor.builder()
                        .schema(schema)
                        .distributedBy(buckets)
                        .property("table.log.arrow.compression.type", "NONE")
                        .properties(properties)
                        .build();
        cluster.admin().createDatabase(database, DatabaseDescriptor.EMPTY, true).get();
        cluster.admin().createTable(path, descriptor, false).get();
        awaitEndOffsets();
        table = cluster.connection().getTable(path);
        add(FIRST_ROWS);
        awaitSnapshots();
    }

    /** Further customers, of whom none is erased. */
    void add(int count) throws Exception {
        UpsertWriter writer = table.newUpsert().createWriter();
        List<CompletableFuture<?>> writes = new ArrayList<>();
        IntStream.range(rows, rows + count).forEach(id -> writes.add(writer.upsert(row(id))));
        rows += count;
        finish(writer, writes);
    }

    void deleteMarked() throws Exception {
        UpsertWriter writer = table.newUpsert().createWriter();
        List<CompletableFuture<?>> writes = new ArrayList<>();
        IntStream.range(0, rows)
                .filter(Customers::isMarked)
                .forEach(id -> writes.add(writer.delete(row(id))));
        areDeleted = true;
        finish(writer, writes);
    }

    void awaitSnapshots() throws Exception {
        Map<Integer, Long> ends = awaitEndOffsets();
        Wait.until(
                "the snapshots of " + path + " reach " + ends,
                () -> {
                    KvSnapshots latest = cluster.admin().getLatestKvSnapshots(path).get();
                    return ends.keySet().stream()
                            .allMatch(id -> latest.getLogOffset(id).orElse(0) >= ends.get(id));
                });
    }

    /** Waits until every bucket has a leader that answers. */
    Map<Integer, Long> awaitEndOffsets() throws Exception {
        List<Integer> all = new ArrayList<>();
        IntStream.range(0, buckets).forEach(all::add);
        return Wait.until(
                "every bucket of " + path + " has a leader",
                () -> {
                    try {
                        return cluster.admin()
                                .listOffsets(path, all, new OffsetSpec.LatestSpec())
                                .all()
                                .get();
                    } catch (Exception noLeader) {
                        return Map.of();
                    }
                },
                ends -> ends.size() == buckets);
    }

    /** Through Fluss's own client. A new leader shows its last writes a moment later. */
    void assertOthersIntact() throws Exception {
        awaitEndOffsets();
        Wait.until("every row of " + path + " is right", this::wrongRows, List::isEmpty);
    }

    TableBucket firstBucket() {
        return new TableBucket(table.getTableInfo().getTableId(), 0);
    }

    String markedKey() {
        return row(0).getString(0).toString();
    }

    /** The files of all servers, of ZooKeeper and of remote storage that hold a marker. */
    Set<String> filesWithMarkers() throws Exception {
        Map<String, byte[]> files = new HashMap<>(Folders.readAll(cluster.logFolder()));
        cluster.remoteStorage()
                .readAll()
                .forEach((name, bytes) -> files.put("data/remote/" + name, bytes));
        String hex = new BigInteger(keyMarker.getBytes(ISO_8859_1)).toString(16);
        List<String> markers = List.of(keyMarker, rowMarker, hex, hex.toUpperCase(Locale.ROOT));
        Set<String> found = new TreeSet<>();
        files.forEach(
                (name, bytes) -> {
                    if (markers.stream().anyMatch(new String(bytes, ISO_8859_1)::contains)) {
                        found.add(name);
                    }
                });
        return found;
    }

    void assertOnlyInChangelog() throws Exception {
        assertThat(filesWithMarkers())
                .allMatch(name -> name.matches(".*/(log-\\d+|remote/log/.*)/\\d+\\.log"));
    }

    private List<Integer> wrongRows() throws Exception {
        Lookuper lookuper = table.newLookup().createLookuper();
        List<CompletableFuture<LookupResult>> lookups = new ArrayList<>();
        for (int id = 0; id < rows; id++) {
            lookups.add(lookuper.lookup(GenericRow.of(row(id).getString(0))));
        }
        List<Integer> wrong = new ArrayList<>();
        for (int id = 0; id < rows; id++) {
            InternalRow found = lookups.get(id).get().getSingletonRow();
            boolean isRight =
                    areDeleted && isMarked(id)
                            ? found == null
                            : found != null && found.getString(1).equals(row(id).getString(1));
            if (!isRight) {
                wrong.add(id);
            }
        }
        return wrong;
    }

    private static boolean isMarked(int id) {
        return id < FIRST_ROWS && id % ERASE_EVERY == 0;
    }

    /** RocksDB leaves out what a key shares with the one before, so the marker comes last. */
    private GenericRow row(int id) {
        String random = Long.toHexString(new SplittableRandom(id).nextLong());
        return GenericRow.of(
                BinaryString.fromString(random + (isMarked(id) ? keyMarker : "kept")),
                BinaryString.fromString(random.repeat(20) + (isMarked(id) ? rowMarker : "kept")));
    }

    private static void finish(UpsertWriter writer, List<CompletableFuture<?>> writes) {
        writer.flush();
        writes.forEach(CompletableFuture::join);
    }
}
