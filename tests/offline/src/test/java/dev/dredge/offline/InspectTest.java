package dev.dredge.offline;

import static dev.dredge.offline.Command.compact;
import static dev.dredge.offline.Command.dredge;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.rocksdb.LevelMetaData;
import org.rocksdb.RocksDB;

/** Looking changes nothing. */
class InspectTest {
    @TempDir Path temp;

    @Test
    void drawsTheLevelsThatRocksDbSeesAndGivesAdvice() throws Exception {
        try (Owner owner = new Owner(temp.resolve("db")).open()) {
            owner.main().fill();
            Path folder = owner.checkpoint(temp.resolve("checkpoint")).folder;

            Command json = dredge("inspect", folder, "--json").exits(0);

            for (LevelMetaData level : owner.db.getColumnFamilyMetaData().levels().subList(0, 4)) {
                String found = "column_families.0.levels." + level.level();
                assertThat(json.number(found + ".bytes")).isEqualTo(level.size());
                assertThat(json.number(found + ".files")).isEqualTo(level.files().size());
            }
            assertThat(json.number("column_families.0.levels.1.tombstones")).isEqualTo(2334);
            assertThat(dredge("inspect", folder).out)
                    .contains("RocksDB " + RocksDB.rocksdbVersion(), "####", "compression Lz4")
                    .contains("Advice: dredge compact --mode reclaim");
            compact(folder);
            assertThat(dredge("inspect", folder).out).contains("Advice: none");
        }
    }

    @Test
    void inspectAndDryRunWriteNothingAtAll() throws Exception {
        Path folder = new Owner(temp.resolve("db")).filled().folder;
        Files.delete(folder.resolve("LOCK"));
        // Any file that came and went would move it.
        FileTime time = FileTime.fromMillis(1_000_000);
        Files.setLastModifiedTime(folder, time);
        Map<String, String> before = Tree.state(temp);

        assertThat(Command.faultPoints("inspect", folder)).isZero();
        assertThat(Command.faultPoints("compact", folder, "--dry-run", "--set=block_size=8kb"))
                .isZero();
        dredge("compact", folder, "--dry-run", "--output", temp.resolve("a/b")).exits(0);

        assertThat(Tree.state(temp)).isEqualTo(before);
        assertThat(Files.getLastModifiedTime(folder)).isEqualTo(time);
    }

    @Test
    void aDryRunForeseesTheRun() throws Exception {
        Path folder = new Owner(temp.resolve("db")).filled().folder;

        Command plan = dredge("compact", folder, "--dry-run", "--json").exits(0);
        Command run = compact(folder, "--threads", "1");

        assertThat(plan.number("total.bytes_rewritten"))
                .isCloseTo(run.number("total.bytes_read"), withinPercentage(20));
        assertThat(plan.number("total.bytes_written"))
                .isCloseTo(run.number("total.bytes_written"), withinPercentage(35));
    }
}
