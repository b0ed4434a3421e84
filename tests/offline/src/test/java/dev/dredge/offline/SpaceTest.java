package dev.dredge.offline;

import static dev.dredge.offline.Command.compact;
import static dev.dredge.offline.Command.dredge;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.rocksdb.CompactRangeOptions;

/** Every byte of a folder is accounted for, and what is dead can be freed. */
class SpaceTest {
    @TempDir Path temp;

    private static long bytes(Path root, String pattern) throws Exception {
        long bytes = 0;
        for (Path path : Tree.walk(root)) {
            boolean counts = root.relativize(path).toString().matches(pattern);
            bytes += counts && Files.isRegularFile(path) ? Files.size(path) : 0;
        }
        return bytes;
    }

    /** Its owner was killed while replaced files were still on disk, after many flushes. */
    private Owner untidy() throws Exception {
        Owner owner = new Owner(temp.resolve("db")).with(o -> o.setWalTtlSeconds(3600)).filled();
        owner.open();
        for (int row = 0; row < 60; row++) {
            owner.main().put(row, row + 1, 1).flush();
        }
        owner.db.disableFileDeletions();
        owner.main().compactFully();
        Owner killed = owner.at(Tree.copy(owner.folder, temp.resolve("killed")));
        owner.close();
        Files.writeString(killed.folder.resolve("notes.txt"), "not RocksDB's");
        return killed;
    }

    @Test
    void inspectAddsUpToTheFolder() throws Exception {
        Path folder = untidy().folder;

        Command run = dredge("inspect", folder, "--json").exits(0);

        long parts =
                run.get("space").getAsJsonObject().entrySet().stream()
                        .filter(part -> !part.getKey().equals("total"))
                        .mapToLong(part -> part.getValue().getAsLong())
                        .sum();
        assertThat(parts).isEqualTo(run.number("space.total")).isEqualTo(bytes(folder, ".*"));
        assertThat(run.number("space.archived_wals")).isEqualTo(bytes(folder, "archive/.*"));
        assertThat(run.number("space.unlisted")).isGreaterThan(run.number("space.live_sst"));
        assertThat(run.noteCodes()).contains("UNLISTED_FILES", "ARCHIVED_WALS");
    }

    @Test
    void compactRemovesWhatTheOwnerWouldAndTidyOldLogsToo() throws Exception {
        Owner owner = untidy();
        Path folder = owner.folder;
        long manifest = bytes(folder, "MANIFEST.*");
        Map<String, String> archive = Tree.state(folder.resolve("archive"));

        Command run = compact(folder);

        assertThat(run.noteCodes()).contains("LEFTOVERS_REMOVED", "ARCHIVED_WALS");
        assertThat(Tree.sstBytes(folder)).isEqualTo(run.number("total.after.live_bytes"));
        assertThat(bytes(folder, "MANIFEST.*")).isLessThan(manifest / 4);
        assertThat(Tree.files(folder, "LOG.old.*")).isNotEmpty();

        compact(folder, "--tidy");

        assertThat(Tree.files(folder, "LOG.*|OPTIONS.*|notes.txt")).hasSize(3);
        assertThat(Tree.state(folder.resolve("archive"))).isEqualTo(archive);
        owner.checkRowsIn(folder);
    }

    @Test
    void unlistedFilesStayBesideAManifestThatIsCutShort() throws Exception {
        Owner owner = untidy();
        Path manifest = Tree.last(owner.folder, "MANIFEST.*");
        Files.writeString(manifest, "the start of a record", StandardOpenOption.APPEND);
        List<Path> unlisted = Tree.files(owner.folder, ".*sst").subList(0, 10);

        // The first run replaces every live file, and the MANIFEST.
        for (String mode : List.of("migrate", "reclaim")) {
            Files.createDirectory(owner.folder.resolve(".dredge"));
            assertThat(
                            dredge("compact", owner.folder, "--mode", mode, "--set=block_size=8kb")
                                    .exits(0)
                                    .out)
                    .contains("cut short");
            assertThat(unlisted).allMatch(Files::exists);
        }
        owner.checkRowsIn(owner.folder);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void reclaimFreesBlobGarbage(boolean collects) throws Exception {
        Owner owner = new Owner(temp.resolve("db"));
        owner.withFamilyOptions(
                "enable_blob_files=true enable_blob_garbage_collection=" + collects);
        Owner.Family rows = owner.open().main();
        rows.valueBytes = 1000;
        for (int round = 0; round < 5; round++) {
            // Each blob file keeps one live value.
            rows.put(round, 1000, 1).flush();
        }
        rows.compactFully();
        owner.close();
        if (Owner.VERSION > 6) {
            assertThat(dredge("inspect", owner.folder).out)
                    .contains("garbage in blob files", "--mode reclaim would free");
        }
        assertThat(compact(owner.folder, "--disk-budget=200kb", "--dry-run").noteCodes())
                .contains("BLOBS_KEPT");

        Command run = dredge("compact", owner.folder, "--verify").exits(0);

        assertThat(bytes(owner.folder, ".*blob")).isBetween(1_000_000L, 1_100_000L);
        assertThat(run.out).contains("with the blob files").doesNotContain("already clean");
        owner.checkRowsIn(owner.folder);
    }

    @ParameterizedTest
    @ValueSource(longs = {32 << 10, 64 << 20})
    void aRangeDeletionCountsWithAllThatItCovers(long fileBytes) throws Exception {
        Owner owner = new Owner(temp.resolve("db"));
        owner.with("default", options -> options.setTargetFileSizeBase(fileBytes)).open();
        owner.main().put(0, 30_000, 1).flush();
        owner.db.compactRange(
                owner.main().handle,
                null,
                null,
                new CompactRangeOptions()
                        .setBottommostLevelCompaction(
                                CompactRangeOptions.BottommostLevelCompaction.kForce));
        owner.main().deleteRange(150, 29_850).flush();
        owner.close();
        long before = Tree.sstBytes(owner.folder);

        Command look = dredge("inspect", owner.folder, "--json");
        Command run = compact(owner.folder, "--disk-budget=300kb");

        assertThat(look.get("column_families.0.advice").getAsString()).isEqualTo("RECLAIM");
        assertThat(look.number("column_families.0.survey.reclaim.bytes_freed"))
                .isBetween(before * 97 / 100, before);
        assertThat(run.number("bytes_after")).isLessThan(before / 50);
        owner.checkRowsIn(owner.folder);
    }

    @Test
    void blobsBesideARangeDeletionStayWithinTheBudget() throws Exception {
        Owner owner = new Owner(temp.resolve("db"));
        owner.withFamilyOptions("enable_blob_files=true min_blob_size=1000").open();
        Owner.Family rows = owner.main().put(0, 10_000, 1);
        rows.valueBytes = 20_000;
        rows.put(10_000, 10_100, 1).flushTo(3).deleteRange(0, 10_000).flush();
        owner.close();

        assertThat(compact(owner.folder, "--disk-budget=1mb").noteCodes()).contains("BLOBS_KEPT");

        owner.checkRowsIn(owner.folder);
    }

    @Test
    void aBulkLoadNamesItsBudgetOnceAndBeforeItStarts() throws Exception {
        Owner owner = new Owner(temp.resolve("db")).open();
        for (int file = 0; file < 30; file++) {
            owner.main().put(file, 90_000, 30).flush();
        }
        owner.close();
        Map<String, String> before = Tree.state(owner.folder);

        Command refused = dredge("compact", owner.folder, "--disk-budget=1mb").exits(1);

        assertThat(Tree.state(owner.folder)).isEqualTo(before);
        Matcher budget = Pattern.compile("at least (\\w+)").matcher(refused.err);
        assertThat(budget.find()).as(refused.err).isTrue();
        compact(owner.folder, "--disk-budget", budget.group(1));
        owner.checkRowsIn(owner.folder);
    }

    @Test
    void moreOverlappingFilesThanTheSoftLimitOnOpenFiles() throws Exception {
        Owner owner = new Owner(temp.resolve("db")).open();
        for (int file = 0; file < 150; file++) {
            owner.main().put(file, 1000, 500).flush();
        }
        owner.close();
        String command = "ulimit -Sn 100 && exec ../../dist/dredge compact --verify \"$0\"";

        Process run = new ProcessBuilder("sh", "-c", command, owner.folder.toString()).start();

        assertThat(run.getErrorStream()).hasContent("");
        assertThat(run.waitFor()).isZero();
        owner.checkRowsIn(owner.folder);
    }
}
