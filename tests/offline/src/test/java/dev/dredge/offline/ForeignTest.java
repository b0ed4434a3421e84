package dev.dredge.offline;

import static dev.dredge.offline.Command.dredge;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.rocksdb.BackupEngine;
import org.rocksdb.Env;
import org.rocksdb.RestoreOptions;

/** Folders that only look like a RocksDB database are named for what they are. */
class ForeignTest {
    @TempDir Path temp;

    /** RocksJava 7 has renamed the class of its options. */
    private static BackupEngine backupEngine(Path folder) throws Exception {
        String name = Owner.VERSION == 6 ? "BackupableDBOptions" : "BackupEngineOptions";
        Class<?> type = Class.forName("org.rocksdb." + name);
        Object options = type.getConstructor(String.class).newInstance(folder.toString());
        return (BackupEngine)
                BackupEngine.class
                        .getMethod("open", Env.class, type)
                        .invoke(null, Env.getDefault(), options);
    }

    @Test
    void aBackupIsSkippedAndCanStillBeRestored() throws Exception {
        Path backups = Files.createDirectories(temp.resolve("root/backups"));
        Owner owner = new Owner(temp.resolve("root/db")).open();
        try (BackupEngine engine = backupEngine(backups)) {
            owner.main().put(0, 100, 1);
            engine.createNewBackup(owner.db, false);
            owner.main().flush();
            engine.createNewBackup(owner.db, true);
        }
        owner.close();
        Map<String, String> before = Tree.state(backups);

        assertThat(dredge("compact", "-r", backups.getParent()).exits(0).err)
                .contains("Skipped", "BackupEngine");
        for (String place : new String[] {"", "private/1", "private/2"}) {
            assertThat(dredge("compact", "-r", backups.resolve(place)).exits(2).err)
                    .contains("BackupEngine");
            assertThat(dredge("inspect", backups.resolve(place)).exits(2).err)
                    .contains("BackupEngine")
                    .doesNotContain("--recursive", "damaged");
        }

        assertThat(Tree.state(backups)).isEqualTo(before);
        Path restored = temp.resolve("restored");
        try (BackupEngine engine = backupEngine(backups);
                RestoreOptions options = new RestoreOptions(false)) {
            engine.restoreDbFromBackup(1, restored.toString(), restored.toString(), options);
        }
        owner.checkRowsIn(restored);
    }

    @Test
    void aFlussServersBucketGetsAWarning() throws Exception {
        Owner bucket = new Owner(temp.resolve("shop/orders-0/kv-3/db")).filled();
        Owner other = new Owner(temp.resolve("kv-store/db")).filled();
        List<String> flags = List.of("--json", "--rate=unlimited", "--set=compression=none");

        assertThat(dredge("inspect", bucket.folder, "--json").noteCodes()).contains("FLUSS_BUCKET");
        assertThat(dredge("compact", bucket.folder, flags).exits(0).noteCodes())
                .contains("FLUSS_BUCKET");
        assertThat(dredge("compact", other.folder, flags).exits(0).noteCodes())
                .doesNotContain("FLUSS_BUCKET");
    }

    /** Only the names of the files are theirs, and the one line that names Pebble. */
    @Test
    void levelDbAndPebbleAreNamedAndSkipped() throws Exception {
        for (String kind : new String[] {"LevelDB", "Pebble"}) {
            Path folder = Files.createDirectories(temp.resolve("root").resolve(kind.toLowerCase()));
            Files.writeString(folder.resolve("CURRENT"), "MANIFEST-000002\n");
            Files.createFile(folder.resolve("MANIFEST-000002"));
            Files.writeString(
                    folder.resolve(kind.equals("Pebble") ? "OPTIONS-000003" : "000005.ldb"),
                    "[Version]\n  pebble_version=0.1\n");
            assertThat(dredge("compact", folder).exits(2).err).contains("a " + kind + " database");
        }
        new Owner(temp.resolve("root/rocks")).filled();

        Command run = dredge("compact", "-r", temp.resolve("root"), "--json").exits(0);

        assertThat(run.at("databases").getAsJsonArray()).hasSize(1);
        assertThat(run.at("skipped").getAsJsonArray()).hasSize(2);
    }
}
