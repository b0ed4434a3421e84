package dev.dredge.twin;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.apache.fluss.client.lookup.LookupResult;
import org.apache.fluss.client.lookup.Lookuper;
import org.apache.fluss.client.metadata.KvSnapshots;
import org.apache.fluss.client.table.Table;
import org.apache.fluss.client.table.scanner.batch.BatchScanner;
import org.apache.fluss.exception.FlussRuntimeException;
import org.apache.fluss.flink.tiering.source.split.TieringSnapshotSplit;
import org.apache.fluss.flink.tiering.source.split.TieringSplit;
import org.apache.fluss.flink.tiering.source.split.TieringSplitGenerator;
import org.apache.fluss.metadata.TableBucket;
import org.apache.fluss.row.BinaryString;
import org.apache.fluss.row.GenericRow;
import org.apache.fluss.row.InternalRow;
import org.apache.fluss.utils.CloseableIterator;

/** Reads a table that nobody writes, in each way that Fluss's client has. */
final class Reader {
    private static final Duration POLL = Duration.ofSeconds(1);

    final Twin twin;
    final Map<TableBucket, Long> ends;
    final Changelog changelog;

    private final Table table;
    private final InternalRow.FieldGetter[] getters;
    private final int items;
    private final Map<List<Object>, Map<Integer, Row>> scannedSnapshots = new HashMap<>();

    Reader(Twin twin, Workload workload) throws Exception {
        this.twin = twin;
        this.table = twin.open();
        this.getters = InternalRow.createFieldGetters(table.getTableInfo().getRowType());
        this.items = workload.items();
        this.ends = twin.awaitEndOffsets();
        this.changelog = new Changelog(table, ends);
    }

    /** The rows that the changelog alone leads to. */
    List<Row> replayedRows() {
        Map<Integer, Row> rows = new HashMap<>();
        twin.buckets.forEach(bucket -> changelog.replay(bucket, 0, rows));
        return sorted(new ArrayList<>(rows.values()));
    }

    /** Asks for deleted keys too. */
    List<Row> lookups() throws Exception {
        Lookuper lookuper = table.newLookup().createLookuper();
        List<CompletableFuture<LookupResult>> results = new ArrayList<>();
        for (int item = 0; item < items; item++) {
            results.add(lookuper.lookup(key(item)));
        }
        return rowsOf(results);
    }

    private GenericRow key(int item) {
        int shelf = item % Workload.SHELVES;
        if (twin.kind == Kind.AUTO_PARTITION) {
            return GenericRow.of(shelf, item, BinaryString.fromString(twin.writtenPartition()));
        }
        return GenericRow.of(shelf, item);
    }

    List<Row> prefixLookups() throws Exception {
        Lookuper lookuper = table.newLookup().lookupBy("shelf").createLookuper();
        List<CompletableFuture<LookupResult>> results = new ArrayList<>();
        for (int shelf = 0; shelf < Workload.SHELVES; shelf++) {
            results.add(lookuper.lookup(GenericRow.of(shelf)));
        }
        return rowsOf(results);
    }

    private List<Row> rowsOf(List<CompletableFuture<LookupResult>> results) throws Exception {
        List<Row> rows = new ArrayList<>();
        for (CompletableFuture<LookupResult> result : results) {
            result.get().getRowList().forEach(row -> rows.add(new Row(row, getters)));
        }
        return sorted(rows);
    }

    /** Empty if Fluss keeps no count for the table. */
    OptionalLong rowCount() throws InterruptedException, ExecutionException {
        try {
            return OptionalLong.of(twin.admin.getTableStats(twin.path).get().getRowCount());
        } catch (ExecutionException refused) {
            if (refused.getMessage().contains("Row count is disabled")) {
                return OptionalLong.empty();
            }
            throw refused;
        }
    }

    /** As Flink's source reads: the latest snapshot, then the changelog from its offset. */
    List<Row> snapshotScans() throws Exception {
        List<Row> all = new ArrayList<>();
        for (TableBucket bucket : twin.buckets) {
            Optional<Map<Integer, Row>> rows;
            KvSnapshots latest;
            do {
                latest = twin.latestSnapshots(bucket);
                OptionalLong id = latest.getSnapshotId(bucket.getBucket());
                rows = id.isPresent() ? scan(bucket, id.getAsLong()) : Optional.of(new HashMap<>());
            } while (rows.isEmpty());
            changelog.replay(bucket, latest.getLogOffset(bucket.getBucket()).orElse(0), rows.get());
            all.addAll(rows.get().values());
        }
        return sorted(all);
    }

    /** What Fluss's tiering service would be told to read, for a lake that holds nothing yet. */
    List<TieringSplit> tieringSplits() throws Exception {
        return new TieringSplitGenerator(twin.admin).generateTableSplits(table.getTableInfo());
    }

    /** The rows in the lake after the first splits, and the changelog that follows them. */
    List<Row> tieredRows() throws Exception {
        Map<Integer, Row> lake = new HashMap<>();
        for (TieringSplit split : tieringSplits()) {
            long from;
            if (split.isTieringSnapshotSplit()) {
                TieringSnapshotSplit snapshot = split.asTieringSnapshotSplit();
                Optional<Map<Integer, Row>> rows =
                        scan(split.getTableBucket(), snapshot.getSnapshotId());
                if (rows.isEmpty()) {
                    return tieredRows();
                }
                lake.putAll(rows.get());
                from = snapshot.getLogOffsetOfSnapshot();
            } else {
                from = split.asTieringLogSplit().getStartingOffset();
            }
            changelog.replay(split.getTableBucket(), from, lake);
        }
        return sorted(new ArrayList<>(lake.values()));
    }

    /** Empty if Fluss dropped the snapshot for a newer one. The latest must always be readable. */
    private Optional<Map<Integer, Row>> scan(TableBucket bucket, long id) throws Exception {
        List<Object> snapshot = List.of(bucket, id);
        if (!scannedSnapshots.containsKey(snapshot)) {
            try {
                scannedSnapshots.put(snapshot, download(bucket, id));
            } catch (FlussRuntimeException unreadable) {
                if (twin.latestSnapshots(bucket).getSnapshotId(bucket.getBucket()).orElse(id)
                        > id) {
                    return Optional.empty();
                }
                throw unreadable;
            }
        }
        return Optional.of(new HashMap<>(scannedSnapshots.get(snapshot)));
    }

    private Map<Integer, Row> download(TableBucket bucket, long id) throws Exception {
        Map<Integer, Row> rows = new HashMap<>();
        try (BatchScanner scanner = table.newScan().createBatchScanner(bucket, id)) {
            CloseableIterator<InternalRow> batch;
            while ((batch = scanner.pollBatch(POLL)) != null) {
                while (batch.hasNext()) {
                    Row row = new Row(batch.next(), getters);
                    rows.put(row.item(), row);
                }
            }
        }
        return rows;
    }

    private static List<Row> sorted(List<Row> rows) {
        rows.sort(Comparator.comparingInt(Row::item));
        return rows;
    }
}
