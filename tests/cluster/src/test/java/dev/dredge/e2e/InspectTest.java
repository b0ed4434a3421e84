package dev.dredge.e2e;

import static dev.dredge.CompactionMode.RECLAIM;
import static dev.dredge.e2e.Operations.CRAWL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.dredge.CompactionInfo;
import dev.dredge.CompactionRequest;
import dev.dredge.TableInspection;
import dev.dredge.harness.SampleTable;
import dev.dredge.harness.Snapshot;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.fluss.metadata.TablePath;
import org.apache.fluss.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.fluss.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** "Which tables are worth it?" */
class InspectTest extends SharedClusterTest {
    /** Any more deletions, and RocksDB would compact them away by itself. */
    private static final int ROWS = 3000;

    private static final CompactionRequest AS_ADVISED =
            CompactionRequest.fromText(null, "worth", null, null);

    private static SampleTable purged;
    private static SampleTable updated;
    private static SampleTable clean;

    @BeforeAll
    static void loadTables() throws Exception {
        purged = newTable("worth", "purged", 2);
        updated = newTable("worth", "updated", 2);
        clean = newTable("worth", "clean", 2);
        for (SampleTable table : List.of(purged, updated, clean)) {
            table.upsert(IntStream.range(0, ROWS), 0);
        }
        operations.run(CompactionRequest.database("worth", RECLAIM));
        purged.delete(IntStream.range(0, ROWS).filter(id -> id % 5 < 3));
        updated.upsert(IntStream.range(0, ROWS).filter(id -> id % 3 == 0), 1);
    }

    @Test
    void tablesAreRankedAndTheEstimatesComeTrue() throws Exception {
        // The changes may or may not have been flushed by now.
        assertThat(admin.inspect(AS_ADVISED).get())
                .extracting(TableInspection::getTableName)
                .containsExactly("purged", "updated", "clean");
        purged.awaitSnapshots();
        updated.awaitSnapshots();
        List<String> known = operations.ids();
        List<TableInspection> tables = admin.inspect(AS_ADVISED).get();

        assertThat(tables)
                .extracting(table -> table.getAdvice().orElse(null))
                .containsExactly(RECLAIM, RECLAIM, null);
        assertThat(tables.get(0).getTombstones()).isEqualTo(ROWS * 3 / 5);
        assertThat(tables.get(0).getBytes())
                .isEqualTo(purged.latestSnapshots().stream().mapToLong(Snapshot::bytes).sum());
        assertThat(tables.get(2).getEstimatedBytesRewritten()).isZero();
        assertThat(Cli.start(cluster, "inspect", "--database", "worth").exitsWith(0).out())
                .containsPattern("worth.purged .* 38% .* RECLAIM");
        JsonNode dryRun =
                Cli.start(cluster, "compact", "--table", "worth.purged", "--dry-run", "--json")
                        .exitsWith(0)
                        .json();
        assertThat(dryRun.at("/tables/0"))
                .isEqualTo(new ObjectMapper().readTree(tables.get(0).toString()));
        assertThat(operations.ids()).isEqualTo(known);
        assertThat(purged.latestSnapshots()).allMatch(snapshot -> snapshot.tombstones() > 0);

        for (TableInspection table : tables.subList(0, 2)) {
            TablePath path = TablePath.of("worth", table.getTableName());
            CompactionInfo real =
                    operations.awaitEnd(
                            admin.compact(CompactionRequest.table(path, RECLAIM)).get());
            long after = real.getBytesAfter().orElseThrow();
            assertThat(table.getEstimatedBytesRewritten())
                    .isCloseTo(real.getBytesRead().orElseThrow(), withinPercentage(15));
            assertThat(table.getEstimatedBytesFreed())
                    .isCloseTo(real.getBytesBefore().orElseThrow() - after, withinPercentage(25));
            assertThat(table.getEstimatedBytesUploaded()).isCloseTo(after, withinPercentage(15));
        }
    }

    @Test
    void itWorksDuringAnOperationAndLeavesThatAlone() throws Exception {
        SampleTable busy = newTable("busy", "orders", 2);
        operations.loadDeep(busy, 8000);
        CompactionRequest request =
                CompactionRequest.table(busy.path(), RECLAIM).withOptions(CRAWL);
        String id = admin.compact(request).get();
        operations.awaitHeldByRate(id);

        TableInspection table = admin.inspect(request).get().get(0);
        assertThat(table.getUnseenBuckets()).isZero();
        assertThat(table.getEstimatedBytesRewritten()).isPositive();

        admin.setCompaction(id, "rate=unlimited").get();
        operations.awaitSuccess(id);
    }
}
