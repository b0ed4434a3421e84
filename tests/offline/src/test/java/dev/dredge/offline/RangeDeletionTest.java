package dev.dredge.offline;

import static dev.dredge.offline.Command.compact;
import static dev.dredge.offline.Command.dredge;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.rocksdb.Snapshot;

/** RocksDB 11 can mark a file cut at a range deletion in a way that older versions reject. */
class RangeDeletionTest {
    @TempDir Path temp;

    /** Each file starts with a row that the deletion covers, and is cut anew right there. */
    @Test
    void theOwnerOpensFilesThatStartInsideARangeDeletion() throws Exception {
        Owner owner = new Owner(temp.resolve("db")).open();
        Owner.Family rows = owner.main().put(0, 100, 1).flushTo(3);
        rows.valueBytes = 40_000;
        rows.put(0, 20, 2);
        Snapshot snapshot = owner.db.getSnapshot();
        rows.deleteRange(0, 50).put(1, 20, 2).flushTo(1);
        owner.db.releaseSnapshot(snapshot);
        owner.close();

        compact(owner.folder, "--mode=migrate", "--set=target_file_size_base=16kb");
        owner.checkRowsIn(owner.folder);
        owner.open().main().compactFully();
        owner.close();
        owner.checkRowsIn(owner.folder);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void theOwnerOpensWhatWasCutAtRangeDeletions(int seed) throws Exception {
        Random random = new Random(seed);
        Owner owner = new Owner(temp.resolve("db")).open();
        Owner.Family rows = owner.main().put(0, 7000, 1).flushTo(4);
        for (int level = 3; level >= 0; level--) {
            // Under a snapshot, rows stay beside the deletions that cover them.
            rows.put(random.nextInt(3), 7000, 2 + random.nextInt(2));
            Snapshot snapshot = owner.db.getSnapshot();
            for (int i = 0; i < 6; i++) {
                int from = random.nextInt(7000);
                rows.deleteRange(from, from + 1 + random.nextInt(700));
            }
            rows.put(random.nextInt(50), 7000, 3).flushTo(Math.max(level, 1));
            owner.db.releaseSnapshot(snapshot);
        }
        owner.close();

        // These keep the deletions, in upper files that are cut anew.
        compact(owner.folder, "--mode=migrate", "--set=target_file_size_base=16kb");
        owner.checkRowsIn(owner.folder);
        compact(owner.folder, "--threads=2", "--disk-budget=2mb");

        Command after = dredge("inspect", owner.folder, "--json");
        assertThat(after.number("column_families.0.survey.entries")).isEqualTo(rows.rows.size());
        owner.checkRowsIn(owner.folder);
    }
}
