package dev.dredge.offline;

import static dev.dredge.offline.Command.KILLED;
import static dev.dredge.offline.Command.compact;
import static dev.dredge.offline.Command.dredge;
import static dev.dredge.offline.Command.faultPoints;
import static dev.dredge.offline.Command.withFault;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.ChecksumType;
import org.rocksdb.CompressionType;
import org.rocksdb.EnvOptions;
import org.rocksdb.IngestExternalFileOptions;
import org.rocksdb.Options;
import org.rocksdb.Snapshot;
import org.rocksdb.SstFileWriter;

/** Which engine runs, and what the native one makes of unusual rows and of damage. */
class NativeEngineTest {
    private static final List<String> NATIVE = List.of("--engine", "native");

    @TempDir Path temp;

    private Owner owner() {
        return new Owner(temp.resolve("db"));
    }

    private static String engine(Command run, int family) {
        return run.get("column_families." + family + ".engine").getAsString();
    }

    private static String reason(Command run, int family) {
        return run.get("column_families." + family + ".engine_reason").getAsString();
    }

    @ParameterizedTest
    @CsvSource({"auto, native", "' Native ', native", "ROCKSDB, rocksdb"})
    void theResultNamesTheEngine(String wanted, String expected) throws Exception {
        Owner owner = owner().filled();
        Command plan = dredge("compact", owner.folder, "--dry-run", "--json", "--engine", wanted);
        Path output = temp.resolve("chain");
        Command defrag =
                dredge("defrag", owner.folder, "--output", output, "--json", "--engine", wanted);
        Command run = compact(owner.folder, "--engine", wanted);

        assertThat(List.of(engine(plan, 0), engine(run, 0))).containsOnly(expected);
        assertThat(defrag.at("checkpoints.0.engine").getAsString()).isEqualTo(expected);
        owner.checkRowsIn(owner.folder);
        owner.checkRowsIn(output.resolve("db"));
    }

    @ParameterizedTest
    @CsvSource({
        "enable_blob_files=true, blob",
        "paranoid_file_checks=true, paranoid_file_checks",
        "bottommost_compression=kZlibCompression, Zlib",
        "compression_opts={max_dict_bytes=1000}, max_dict_bytes"
    })
    void whatItDoesNotUnderstandGoesToRocksDbOrIsRefused(String option, String named)
            throws Exception {
        Owner owner = owner().withFamilyOptions(option).filled();
        Map<String, String> before = Tree.state(owner.folder);

        assertThat(dredge("compact", owner.folder, NATIVE).exits(2).err)
                .contains(named, "--engine auto");
        assertThat(Tree.state(owner.folder)).isEqualTo(before);

        Command run = compact(owner.folder);
        assertThat(engine(run, 0)).isEqualTo("rocksdb");
        assertThat(reason(run, 0)).contains(named);
        owner.checkRowsIn(owner.folder);
    }

    @Test
    void theEnginesTakeTurnsAndAKillBetweenThemLosesNothing() throws Exception {
        Owner owner =
                owner().with("zlib", o -> o.setCompressionType(CompressionType.ZLIB_COMPRESSION))
                        .with("last", o -> {})
                        .filled();
        List<String> flags = List.of("--threads", "1");
        long points = faultPoints("compact", Tree.copy(owner.folder, temp.resolve("n")), flags);
        int stride = Integer.getInteger("dredge.stride", 23);
        for (long point = 1 + Owner.VERSION; point < points; point += stride) {
            Path folder = Tree.copy(owner.folder, temp.resolve("copy"));
            withFault("kill", point, "compact", folder, flags).exits(KILLED);
            owner.checkRowsIn(folder);

            Command run = dredge("compact", folder, "--json").exits(0);
            assertThat(run.noteCodes()).doesNotContain("STARTED_AGAIN");
            assertThat(List.of(engine(run, 0), engine(run, 1), engine(run, 2)))
                    .containsExactly("native", "rocksdb", "native");
            assertThat(run.number("total.after.tombstones")).isZero();
            owner.checkRowsIn(folder);
            Tree.delete(folder);
        }
    }

    @Test
    void aBlockThatIsTooLargeShowsOnlyInMidRun() throws Exception {
        Owner owner = owner().filled().open();
        String huge = "x".repeat(65 << 20);
        owner.db.put(Owner.bytes("huge"), Owner.bytes(huge));
        owner.main().flush().rows.put("huge", huge);
        owner.close();

        assertThat(dredge("compact", owner.folder, NATIVE).exits(1).err)
                .contains(".sst has a block", "intact", "--engine auto");
        Command run = compact(owner.folder);

        assertThat(engine(run, 0)).isEqualTo("rocksdb");
        assertThat(reason(run, 0)).contains("more than 64 MB");
        assertThat(run.number("total.after.tombstones")).isZero();
        owner.checkRowsIn(owner.folder);
    }

    @Test
    void damageInABlockThatWouldBeCopiedIsFound() throws Exception {
        Owner owner = owner().open();
        owner.main().put(0, 7000, 1).flushTo(3).delete(0, 7000, 6999).flush();
        owner.close();
        Path file = Tree.files(owner.folder, ".*sst").get(5);
        Tree.flipByte(file, 10_000);
        Map<String, String> before = Tree.state(owner.folder);

        Command run = dredge("compact", owner.folder, NATIVE).exits(1);

        assertThat(run.err).contains(file.getFileName() + "' is damaged", "checksum");
        before.remove("");
        assertThat(Tree.state(owner.folder)).containsAllEntriesOf(before);
        Tree.flipByte(file, 10_000);
        owner.checkRowsIn(owner.folder);
    }

    @Test
    void damageThatNoChecksumShowsIsNeverAnInternalError() throws Exception {
        BlockBasedTableConfig table =
                new BlockBasedTableConfig().setChecksumType(ChecksumType.kNoChecksum);
        Owner owner = owner().with("default", o -> o.setTableFormatConfig(table)).filled();
        Random random = new Random(Owner.VERSION);
        for (int round = 0; round < Integer.getInteger("dredge.rounds", 20); round++) {
            Path folder = Tree.copy(owner.folder, temp.resolve("copy"));
            List<Path> files = Tree.files(folder, ".*sst");
            Path file = files.get(random.nextInt(files.size()));
            for (int flips = 1 + random.nextInt(20); flips > 0; flips--) {
                Tree.flipByte(file, random.nextInt((int) Files.size(file)));
            }
            Command run = dredge("compact", folder, NATIVE, "--json");
            assertThat(run.exit).as(run.toString()).isBetween(0, 2);
            assertThat(run.out + run.err).doesNotContain("INTERNAL", "panicked");
            Tree.delete(folder);
        }
    }

    /** Before format 6 the footer has no checksum, and RocksDB would allocate what it states. */
    @ParameterizedTest
    @CsvSource({"native", "rocksdb"})
    void aFooterThatStatesAHugeIndexIsDamage(String engine) throws Exception {
        BlockBasedTableConfig table = new BlockBasedTableConfig().setFormatVersion(5);
        Owner owner = owner().with("default", o -> o.setTableFormatConfig(table)).filled();
        Path file = Tree.last(owner.folder, ".*sst");
        byte[] bytes = Files.readAllBytes(file);
        // The index's size is the footer's fourth varint.
        int size = bytes.length - 52;
        for (int varints = 0; varints < 3; size++) {
            varints += bytes[size] >= 0 ? 1 : 0;
        }
        Arrays.fill(bytes, size, size + 8, (byte) 0xff);
        Files.write(file, bytes);

        assertThat(dredge("compact", owner.folder, "--engine", engine).exits(1).err)
                .contains(file.getFileName() + "' is damaged");
    }

    @Test
    void aDamagedNameIsNotTakenForAPropertyOfTheOwner() throws Exception {
        Path file = Tree.last(owner().filled().folder, ".*sst");
        byte[] bytes = Files.readAllBytes(file);
        // The name then shares no "rocksdb." with the one before it.
        bytes[new String(bytes, ISO_8859_1).lastIndexOf("value.size") - 3] = 0;
        Files.write(file, bytes);

        assertThat(dredge("compact", file.getParent()).exits(1).err)
                .contains(file.getFileName() + "' is damaged");
    }

    /** RocksDB 6 cuts files between a key's versions. Range deletions blur their seqnos. */
    @Test
    void versionsOfOneKeyMayFillSeveralFiles() throws Exception {
        Owner owner = owner().open();
        owner.main().valueBytes = 80_000;
        List<Snapshot> snapshots = new ArrayList<>();
        owner.main().put(0, 1, 1).flushTo(3).deleteRange(0, 10);
        for (int version = 0; version < 8; version++) {
            snapshots.add(owner.db.getSnapshot());
            owner.main().put(5, 6, 1);
        }
        snapshots.add(owner.db.getSnapshot());
        owner.main().deleteRange(0, 10).put(20, 21, 1).flushTo(1);
        snapshots.forEach(owner.db::releaseSnapshot);
        owner.close();

        compact(owner.folder, NATIVE);

        owner.checkRowsIn(owner.folder);
    }

    @Test
    void anIngestedFileIsAsNewAsTheManifestSays() throws Exception {
        Owner owner = owner().filled().open();
        Path file = temp.resolve("ingested.sst");
        try (Options options = new Options();
                EnvOptions environment = new EnvOptions();
                SstFileWriter writer = new SstFileWriter(environment, options);
                IngestExternalFileOptions ingestion = new IngestExternalFileOptions()) {
            writer.open(file.toString());
            for (int row = 1000; row < 3000; row++) {
                writer.put(Owner.bytes(Owner.key(row)), Owner.bytes("ingested"));
                owner.main().rows.put(Owner.key(row), "ingested");
            }
            writer.finish();
            owner.db.ingestExternalFile(List.of(file.toString()), ingestion);
        }
        owner.main().delete(1500, 1600, 1).flush();
        owner.close();

        compact(owner.folder, NATIVE, "--mode", "migrate", "--set", "checksum=kxxHash");
        owner.checkRowsIn(owner.folder);
        compact(owner.folder, NATIVE);
        owner.checkRowsIn(owner.folder);
    }

    /** Small steps write tombstones and cut range deletions, which one large step would drop. */
    @ParameterizedTest
    @CsvSource({"1, 200kb", "2, 300kb", "3, 1gb"})
    void oldVersionsAndRangeDeletionsComeThroughAnyStep(int seed, String budget) throws Exception {
        Random random = new Random(seed);
        Owner owner = owner().open();
        owner.main().put(0, 7000, 1).flushTo(3);
        for (int level = 2; level >= -1; level--) {
            Snapshot snapshot = null;
            for (int round = 0; round < 3; round++) {
                int from = random.nextInt(6500);
                owner.main().put(random.nextInt(40), 7000, 40).delete(from, 7000, 61);
                owner.main().deleteRange(from, from + random.nextInt(400));
                snapshot = snapshot == null ? owner.db.getSnapshot() : snapshot;
            }
            if (level > 0) {
                owner.main().flushTo(level);
            } else {
                owner.main().flush();
            }
            owner.db.releaseSnapshot(snapshot);
        }
        owner.close();
        List<String> flags = List.of("--disk-budget", budget, "--threads", "3", "--engine=native");
        long points = faultPoints("compact", Tree.copy(owner.folder, temp.resolve("n")), flags);

        for (int part = 1; part < 6; part++) {
            Path folder = Tree.copy(owner.folder, temp.resolve("part" + part));
            withFault("kill", points * part / 6, "compact", folder, flags).exits(KILLED);
            owner.checkRowsIn(folder);
        }
        compact(owner.folder, flags, "--mode", "migrate", "--set", "block_size=256");
        owner.checkRowsIn(owner.folder);
        Command run = compact(owner.folder, flags);
        assertThat(run.number("total.after.tombstones")).isZero();
        owner.checkRowsIn(owner.folder);
    }

    @Test
    void aPrefixIsNotForTheNativeEngine() throws Exception {
        Owner owner = owner().filled();
        Path output = temp.resolve("out");
        Command run = dredge("defrag", owner.folder, "--output", output, "--prefix", "1", NATIVE);
        assertThat(run.exits(2).err).contains("Leave out --engine native");
        assertThat(Files.exists(output)).isFalse();
    }
}
