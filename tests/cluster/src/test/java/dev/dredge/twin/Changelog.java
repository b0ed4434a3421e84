package dev.dredge.twin;

import dev.dredge.harness.Wait;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.fluss.client.table.Table;
import org.apache.fluss.client.table.scanner.ScanRecord;
import org.apache.fluss.client.table.scanner.log.LogScanner;
import org.apache.fluss.client.table.scanner.log.ScanRecords;
import org.apache.fluss.metadata.TableBucket;
import org.apache.fluss.record.ChangeType;
import org.apache.fluss.row.InternalRow;

/** The whole changelog of a table, by bucket. */
final class Changelog {
    private static final Duration POLL = Duration.ofMillis(100);

    private final Map<TableBucket, List<Change>> changes = new LinkedHashMap<>();

    static final class Change {
        final long offset;
        final ChangeType type;
        final Row row;

        Change(ScanRecord record, InternalRow.FieldGetter[] getters) {
            offset = record.logOffset();
            type = record.getChangeType();
            row = new Row(record.getRow(), getters);
        }
    }

    /** Reads each bucket up to its end offset, which must follow a record. */
    @SuppressWarnings("try") // Fluss declares that close() throws any Exception.
    Changelog(Table table, Map<TableBucket, Long> ends) throws Exception {
        InternalRow.FieldGetter[] getters =
                InternalRow.createFieldGetters(table.getTableInfo().getRowType());
        try (LogScanner scanner = table.newScan().createLogScanner()) {
            for (TableBucket bucket : ends.keySet()) {
                changes.put(bucket, new ArrayList<>());
                if (bucket.getPartitionId() == null) {
                    scanner.subscribeFromBeginning(bucket.getBucket());
                } else {
                    scanner.subscribeFromBeginning(bucket.getPartitionId(), bucket.getBucket());
                }
            }
            Wait.until(
                    "the changelog is read up to " + ends,
                    () -> {
                        boolean isFlowing = true;
                        while (isFlowing && !reaches(ends)) {
                            isFlowing = add(scanner.poll(POLL), getters);
                        }
                        return reaches(ends);
                    });
        }
    }

    private boolean add(ScanRecords records, InternalRow.FieldGetter[] getters) {
        for (TableBucket bucket : records.buckets()) {
            for (ScanRecord record : records.records(bucket)) {
                changes.get(bucket).add(new Change(record, getters));
            }
        }
        return records.count() > 0;
    }

    private boolean reaches(Map<TableBucket, Long> ends) {
        return ends.keySet().stream().allMatch(bucket -> readUpTo(bucket) >= ends.get(bucket));
    }

    private long readUpTo(TableBucket bucket) {
        List<Change> read = changes.get(bucket);
        return read.isEmpty() ? 0 : read.get(read.size() - 1).offset + 1;
    }

    /** Bucket after bucket. */
    List<Change> all() {
        List<Change> all = new ArrayList<>();
        changes.values().forEach(all::addAll);
        return all;
    }

    /** Applies a bucket's changes from this offset on to the rows, which are by item. */
    void replay(TableBucket bucket, long from, Map<Integer, Row> rows) {
        for (Change change : changes.get(bucket)) {
            if (change.offset < from) {
                continue;
            }
            if (change.type == ChangeType.DELETE || change.type == ChangeType.UPDATE_BEFORE) {
                rows.remove(change.row.item());
            } else {
                rows.put(change.row.item(), change.row);
            }
        }
    }
}
