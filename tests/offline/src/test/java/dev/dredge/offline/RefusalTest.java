package dev.dredge.offline;

import static dev.dredge.offline.Command.dredge;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.rocksdb.AbstractComparator;
import org.rocksdb.BuiltinComparator;
import org.rocksdb.CompactionStyle;
import org.rocksdb.ComparatorOptions;
import org.rocksdb.DbPath;

/** What cannot be done safely is refused by name, with every byte as it was. */
class RefusalTest {
    @TempDir Path temp;
    private Path folder;

    @BeforeEach
    void name() {
        folder = temp.resolve("db");
    }

    private void assertRefused(Path path, String... words) throws Exception {
        Map<String, String> before = Tree.state(temp);
        List<List<?>> ways =
                List.of(List.of(), List.of("--dry-run"), List.of("--output", temp.resolve("out")));
        for (List<?> flags : ways) {
            assertThat(dredge("compact", path, flags).exits(2).err).contains(words);
        }
        assertThat(Tree.state(temp)).isEqualTo(before);
    }

    private Owner small(Owner owner) throws Exception {
        owner.open().main().put(0, 100, 1).flush().delete(0, 100, 2).flush().put(0, 9, 1);
        owner.close();
        return owner;
    }

    @Test
    void aDatabaseInUse() throws Exception {
        try (Owner owner = new Owner(folder).open()) {
            owner.main().put(0, 100, 1).flush();
            String process = "process " + ProcessHandle.current().pid();
            for (String flag :
                    List.of("--verify", "--dry-run", "--output=" + temp.resolve("out"))) {
                assertThat(dredge("compact", folder, flag).exits(2).err)
                        .contains("in use", process, "embedded API");
            }
            assertThat(dredge("inspect", folder).exits(0).out).contains("L0", "in use");
        }
    }

    @Test
    void anUnknownComparator() throws Exception {
        try (ComparatorOptions options = new ComparatorOptions();
                AbstractComparator own =
                        new AbstractComparator(options) {
                            @Override
                            public String name() {
                                return "acme.Order";
                            }

                            @Override
                            public int compare(ByteBuffer a, ByteBuffer b) {
                                return b.compareTo(a);
                            }
                        }) {
            small(new Owner(folder).with("other", family -> family.setComparator(own)));
        }
        assertRefused(folder, "'other'", "'acme.Order'", "compactRange");
        assertThat(dredge("inspect", folder).exits(0).out).contains("L0", "acme.Order");
    }

    @Test
    void theReverseOrder() throws Exception {
        BuiltinComparator reverse = BuiltinComparator.REVERSE_BYTEWISE_COMPARATOR;
        small(new Owner(folder).with("default", family -> family.setComparator(reverse)));
        assertRefused(folder, "ReverseBytewiseComparator");
    }

    @Test
    void anotherCompactionStyleInALaterColumnFamily() throws Exception {
        small(
                new Owner(folder)
                        .with("z", family -> family.setCompactionStyle(CompactionStyle.FIFO)));
        assertRefused(folder, "'z'", "kCompactionStyleFIFO");
    }

    @ParameterizedTest
    @CsvSource({"create_if_missing", "num_levels", "block_size"})
    void anUnknownOptionThatIsOn(String neighbour) throws Exception {
        Owner owner = small(new Owner(folder));
        Path options = Tree.last(folder, "OPTIONS.*");
        Tree.edit(options, "  " + neighbour + "=", "  acme_off=false\n  acme_shards=4\n$0");

        assertRefused(folder, "'acme_shards'", "--ignore-option");
        assertThat(dredge("inspect", folder).exits(0).out).contains("'acme_shards'");

        Command run = Command.compact(folder, "--ignore-option", " ACME-shards");
        assertThat(run.number("total.after.tombstones")).isZero();
        owner.checkRowsIn(folder);
    }

    /** RocksDB 11 would move such a column into a blob file, in a form that is new in 11.2. */
    @Test
    void wideColumnsBesideBlobFilesOfAnOwnerThatCouldNotReadThem() throws Exception {
        Owner owner = new Owner(folder).withFamilyOptions("enable_blob_files=true").open();
        owner.main().put(0, 100, 1).flush().delete(0, 50, 1);
        if (Owner.VERSION > 6) {
            owner.main().putWide(7, "w".repeat(110));
        }
        owner.close();
        Map<String, String> before = Tree.state(temp);

        Command run = dredge("compact", folder, "--verify");

        if (Owner.VERSION == 8) {
            assertThat(run.exits(2).err).contains("wide-column rows");
            assertThat(Tree.state(temp)).isEqualTo(before);
        } else {
            run.exits(0);
        }
        owner.checkRowsIn(folder);
    }

    @Test
    void filesThatStillHaveLevelDbsName() throws Exception {
        Owner owner = small(new Owner(folder));
        Path file = Tree.last(folder, ".*sst");
        Files.move(file, Path.of(file.toString().replace(".sst", ".ldb")));
        assertRefused(folder, ".ldb files");
        owner.checkRowsIn(folder);
    }

    @Test
    void sstFilesInAnotherFolder() throws Exception {
        List<DbPath> paths = List.of(new DbPath(temp.resolve("tables"), 1 << 30));
        small(new Owner(folder).with(options -> options.setDbPaths(paths)));
        assertRefused(folder, "db_paths");
        assertThat(dredge("inspect", folder).exits(0).out).contains("db_paths");
    }

    /**
     * RocksJava cannot set all of these, so the OPTIONS file is made to say what C++ would write.
     */
    @ParameterizedTest
    @CsvSource({
        "rocksdb_version, 12.0.1, Upgrade Dredge",
        "rocksdb_version, 11.9.0, Upgrade Dredge",
        "rocksdb_version, 5.18.4, from 6.20 on",
        "comparator, leveldb.BytewiseComparator.u64ts, user timestamps",
        "prefix_extractor, acme.Tenant, acme.Tenant",
        "filter_policy, acme.Cuckoo, acme.Cuckoo",
        "table_factory, PlainTable, PlainTable",
        "allow_ingest_behind, true, allow_ingest_behind"
    })
    void anOptionThatDredgeCannotHonour(String option, String value, String words)
            throws Exception {
        small(new Owner(folder));
        Tree.edit(Tree.last(folder, "OPTIONS.*"), " " + option + "=.*", " " + option + "=" + value);
        assertRefused(folder, words);
    }

    @Test
    void whatIsNoDatabase() throws Exception {
        small(new Owner(temp.resolve("parent/db")));
        assertRefused(temp.resolve("missing"), "not a RocksDB database", "does not exist");
        assertRefused(Files.createDirectory(temp.resolve("empty")), "lacks a CURRENT");
        assertRefused(temp.resolve("parent/db/CURRENT"), "it is a file");
        assertRefused(temp.resolve("parent"), "--recursive");
        assertThat(dredge("compact", "-r", temp.resolve("empty")).exits(2).err)
                .contains("no RocksDB");
    }

    @Test
    void aFlinkCheckpoint() throws Exception {
        Path checkpoint = Files.createDirectories(temp.resolve("job/chk-12"));
        Files.write(
                checkpoint.resolve("_metadata"), new byte[] {0x49, 0x60, 0x67, 0x2d, 0, 0, 0, 4});
        Path local = small(new Owner(temp.resolve("vtx_1_sti_0/chk_12/0a1b"))).folder;
        for (Path path : List.of(checkpoint, checkpoint.getParent(), local)) {
            assertRefused(path, "Flink checkpoint", "savepoint");
        }
    }

    @Test
    void aColumnFamilyThatDoesNotExist() throws Exception {
        small(new Owner(folder).with("orders", options -> {}));
        assertThat(dredge("compact", folder, "--column-family", "order").exits(2).err)
                .contains("no column family 'order'", "'orders'");
    }

    @ParameterizedTest
    @CsvSource({".*sst, 30", ".*sst, -3", "MANIFEST.*, 40", "CURRENT, 2"})
    void damageFailsTheRunAndNamesTheFile(String pattern, int offset) throws Exception {
        small(new Owner(folder));
        Path file = Tree.last(folder, pattern);
        Tree.flipByte(file, Math.floorMod(offset, (int) Files.size(file)));
        Map<String, String> before = Tree.state(temp);

        for (String flag : List.of("--verify", "--output=" + temp.resolve("out"))) {
            assertThat(dredge("compact", folder, flag).exits(1).err)
                    .contains(file + "' is damaged");
            assertThat(Tree.state(temp)).isEqualTo(before);
        }
        assertThat(dredge("compact", folder).exits(1).err).contains(file + "' is damaged");
    }

    @Test
    void aMissingFileIsNamed() throws Exception {
        small(new Owner(folder));
        Path file = Tree.last(folder, ".*sst");
        Files.delete(file);
        assertThat(dredge("compact", folder).exits(1).err).contains(file.toString(), "missing");
    }

    @Test
    void anOutputWhoseTemporaryFolderHoldsTheSource() throws Exception {
        Path source = temp.resolve("place/.copy.dredge/database");
        new Owner(source).filled();
        Map<String, String> untouched = Tree.state(temp.resolve("place"));

        Command run = dredge("compact", source, "--output", temp.resolve("place/copy")).exits(2);

        assertThat(run.err).contains("a temporary folder that holds the database");
        assertThat(Tree.state(temp.resolve("place"))).isEqualTo(untouched);
    }
}
