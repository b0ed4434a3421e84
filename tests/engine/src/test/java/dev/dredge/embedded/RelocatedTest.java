package dev.dredge.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.forstdb.ColumnFamilyDescriptor;
import org.forstdb.ColumnFamilyHandle;
import org.forstdb.RocksDB;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A RocksJava in another package. */
class RelocatedTest {
    @TempDir Path folder;

    @Test
    void itsColumnFamiliesAreCompacted() throws Exception {
        try (RocksDB db = RocksDB.open(folder.toString());
                ColumnFamilyHandle other =
                        db.createColumnFamily(new ColumnFamilyDescriptor(key(0)))) {
            List<ColumnFamilyHandle> both = List.of(db.getDefaultColumnFamily(), other);
            for (ColumnFamilyHandle family : both) {
                for (int row = 0; row < 1000; row++) {
                    db.put(family, key(row), key(row));
                }
                for (int row = 1; row < 1000; row += 2) {
                    db.delete(family, key(row));
                }
            }

            assertThat(Dredge.onRelocated(db).reclaim().await().tombstonesBefore()).isEqualTo(500);
            assertThat(Dredge.onRelocated(db, both).reclaim().await().tombstonesBefore())
                    .isEqualTo(500);

            for (ColumnFamilyHandle family : both) {
                assertThat(db.getPropertiesOfAllTables(family).values())
                        .singleElement()
                        .matches(file -> file.getNumEntries() == 500);
                for (int row = 0; row < 1000; row++) {
                    assertThat(db.get(family, key(row))).isEqualTo(row % 2 == 0 ? key(row) : null);
                }
            }
        }
    }

    @Test
    void aProgramNeedsNoOrgRocksdbToCompileOrToRun() throws Exception {
        Path program =
                Files.writeString(
                        folder.resolve("Example.java"),
                        "class Example { public static void main(String[] a) throws Exception {"
                                + " try (var db = org.forstdb.RocksDB.open(a[0])) {"
                                + " db.put(new byte[1], new byte[1]);"
                                + " var dredge = dev.dredge.embedded.Dredge.onRelocated(db);"
                                + " System.out.print(dredge.reclaim().await().filesAfter()); }}}");
        Process java =
                new ProcessBuilder(
                                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                                "-cp",
                                jarOf(RocksDB.class) + File.pathSeparator + jarOf(Dredge.class),
                                program.toString(),
                                folder.resolve("db").toString())
                        .redirectErrorStream(true)
                        .start();
        assertThat(new String(java.getInputStream().readAllBytes(), UTF_8)).isEqualTo("1");
    }

    private static Path jarOf(Class<?> type) throws Exception {
        return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
    }

    @Test
    void otherObjectsAreRefusedByName() throws Exception {
        assertThatThrownBy(Dredge.onRelocated(folder.toString())::reclaim)
                .isInstanceOf(DredgeException.class)
                .hasMessageContaining("java.lang.String is not a RocksDB");
        try (RocksDB db = RocksDB.open(folder.toString())) {
            assertThatThrownBy(Dredge.onRelocated(db, List.of("default"))::reclaim)
                    .isInstanceOf(DredgeException.class)
                    .hasMessageContaining("is no org.forstdb.ColumnFamilyHandle");
        }
    }

    private static byte[] key(int row) {
        return ("row-" + row).getBytes(UTF_8);
    }
}
