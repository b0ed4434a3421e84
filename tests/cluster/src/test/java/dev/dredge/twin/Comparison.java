package dev.dredge.twin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.twin.Changelog.Change;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.fluss.flink.tiering.source.split.TieringSplit;
import org.apache.fluss.metadata.TableBucket;
import org.apache.fluss.record.ChangeType;

/** Compares a pair of twins with each other, and each with its own changelog. */
final class Comparison {
    private final Reader compacted;
    private final Reader untouched;
    private final Workload workload;
    private final Kind kind;
    private final List<String> faults = new ArrayList<>();

    private interface Read<T> {
        List<T> from(Reader reader) throws Exception;
    }

    Comparison(Twin compacted, Twin untouched, Workload workload) throws Exception {
        this.compacted = new Reader(compacted, workload);
        this.untouched = new Reader(untouched, workload);
        this.workload = workload;
        this.kind = compacted.kind;
    }

    /** One line for each thing that is wrong. */
    List<String> faults() throws Exception {
        assertThat(untouched.replayedRows().isEmpty())
                .as("%s is empty", untouched.twin)
                .isNotEqualTo(workload.hasRows(kind));

        compare("changelog", this::sharedChanges);
        compare("buckets to tier", Comparison::bucketsToTier);
        compareRows("lookups", Reader::lookups);
        compareRows("snapshot scans", Reader::snapshotScans);
        compareRows("tiered rows", Reader::tieredRows);
        if (kind == Kind.PREFIX_KEY) {
            compareRows("prefix lookups", Reader::prefixLookups);
        }
        for (Reader reader : List.of(compacted, untouched)) {
            checkRowCount(reader);
            checkUnwrittenBuckets(reader);
            if (kind.hasIds()) {
                checkIds(reader);
            }
        }
        return faults;
    }

    /** Without offsets, which depend on how the client batched writes that changed nothing. */
    private List<List<Object>> sharedChanges(Reader reader) {
        return map(reader.changelog.all(), change -> List.of(change.type, change.row.shared(kind)));
    }

    private static List<Integer> bucketsToTier(Reader reader) throws Exception {
        List<Integer> buckets =
                map(
                        reader.tieringSplits(),
                        split -> reader.twin.buckets.indexOf(split.getTableBucket()));
        buckets.sort(null);
        return buckets;
    }

    private <T> void compare(String what, Read<T> read) throws Exception {
        expect(compacted, what + " against its twin", read.from(compacted), read.from(untouched));
    }

    private void compareRows(String what, Read<Row> read) throws Exception {
        compare(
                what,
                reader -> {
                    List<Row> rows = read.from(reader);
                    expect(reader, what + " against its changelog", rows, reader.replayedRows());
                    return map(rows, row -> row.shared(kind));
                });
    }

    private void checkRowCount(Reader reader) throws Exception {
        OptionalLong expected =
                kind == Kind.WAL_IMAGE
                        ? OptionalLong.empty()
                        : OptionalLong.of(untouched.replayedRows().size());
        OptionalLong count = reader.rowCount();
        if (!count.equals(expected)) {
            report(reader, "the row count is %s, not %s", count, expected);
        }
    }

    private void checkUnwrittenBuckets(Reader reader) throws Exception {
        int unwritten = 0;
        for (TableBucket bucket : reader.twin.buckets) {
            if (reader.ends.get(bucket) == 0) {
                unwritten++;
                if (reader.twin.hasSnapshot(bucket)) {
                    report(reader, "%s was never written, and has a snapshot", bucket);
                }
            }
        }
        boolean hasUnwritten = kind == Kind.AUTO_PARTITION || !workload.hasInserted(kind);
        assertThat(unwritten)
                .as("unwritten buckets of %s", reader.twin)
                .isEqualTo(hasUnwritten ? Kind.BUCKETS : 0);

        for (TieringSplit split : reader.tieringSplits()) {
            if (split.isTieringSnapshotSplit()
                    && split.asTieringSnapshotSplit().getLogOffsetOfSnapshot() == 0) {
                report(reader, "tiering would read none of the rows of %s", split.getTableBucket());
            }
        }
    }

    /** The id of a deleted row must not come back either. */
    private void checkIds(Reader reader) {
        Map<Integer, Long> idOfItem = new HashMap<>();
        Set<Long> ids = new HashSet<>();
        Set<Integer> changedItems = new HashSet<>();
        int inserts = 0;
        for (Change change : reader.changelog.all()) {
            Row row = change.row;
            if (change.type == ChangeType.INSERT) {
                inserts++;
                ids.add(row.id());
                idOfItem.put(row.item(), row.id());
            } else if (!Objects.equals(row.id(), idOfItem.get(row.item()))) {
                changedItems.add(row.item());
            }
        }
        if (ids.size() != inserts) {
            report(reader, "%d inserts got %d distinct ids", inserts, ids.size());
        }
        if (ids.contains(0L) || ids.contains(null)) {
            report(reader, "a row has the id 0, or none");
        }
        if (!changedItems.isEmpty()) {
            report(reader, "%d keys did not keep their ids", changedItems.size());
        }
    }

    private <T> void expect(Reader reader, String what, List<T> actual, List<T> expected) {
        for (int index = 0; index < Math.max(actual.size(), expected.size()); index++) {
            Object found = index < actual.size() ? actual.get(index) : "absent";
            Object wanted = index < expected.size() ? expected.get(index) : "absent";
            if (!found.equals(wanted)) {
                report(reader, "%s: entry %d is %s, not %s", what, index, found, wanted);
                return;
            }
        }
    }

    private void report(Reader reader, String format, Object... arguments) {
        faults.add(reader.twin + ": " + String.format(format, arguments));
    }

    private static <T, R> List<R> map(List<T> list, Function<T, R> function) {
        return list.stream().map(function).collect(Collectors.toCollection(ArrayList::new));
    }
}
