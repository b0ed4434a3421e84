package dev.dredge.server.fluss;

import dev.dredge.internal.Bridge;
import dev.dredge.internal.Database;
import dev.dredge.internal.Failure;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.apache.fluss.config.ConfigOptions;
import org.apache.fluss.config.Configuration;
import org.apache.fluss.config.MemorySize;
import org.apache.fluss.server.kv.rocksdb.RocksDBKv;
import org.apache.fluss.server.kv.rocksdb.RocksDBKvBuilder;
import org.apache.fluss.server.kv.rocksdb.RocksDBResourceContainer;
import org.apache.fluss.utils.FileUtils;

/** Compacts a tiny database that Fluss has opened with the server's settings, as for a bucket. */
public final class SelfTest {
    private static final int ROWS = 100;

    private SelfTest() {}

    /**
     * Gives the layout that RocksDB writes with these settings. Leaves nothing in {@code parent}.
     */
    @SuppressWarnings("try") // RocksDBKv.close declares every exception, and is never interrupted.
    public static String run(Configuration settings, Path parent) {
        File folder = null;
        try {
            folder = Files.createTempDirectory(parent, "dredge-self-test").toFile();
            String layout;
            try (RocksDBKv kv = open(settings, folder)) {
                layout = compact(kv);
            }
            try (RocksDBKv kv = open(settings, folder)) {
                checkRows(kv);
            }
            return layout;
        } catch (Exception e) {
            throw new Failure(
                    "UNSUPPORTED",
                    String.format(
                            "A trial compaction in %s has failed. %s",
                            parent, e instanceof Failure ? e.getMessage() : e));
        } finally {
            FileUtils.deleteDirectoryQuietly(folder);
        }
    }

    private static RocksDBKv open(Configuration settings, File folder) throws Exception {
        Configuration own = new Configuration(settings);
        own.set(ConfigOptions.KV_LOG_DIR, folder.getPath());
        // Neither shows in the layout. RocksDB allocates a WAL as large as the write buffer, and
        // with tiny levels it would compact the rows before Dredge does.
        own.set(ConfigOptions.KV_WRITE_BUFFER_SIZE, MemorySize.ofMebiBytes(1));
        own.set(ConfigOptions.KV_MAX_SIZE_LEVEL_BASE, MemorySize.ofMebiBytes(4));
        RocksDBResourceContainer resources = new RocksDBResourceContainer(own, folder);
        Object options = Internals.NEW_OPTIONS.of(resources);
        return ((RocksDBKvBuilder) Internals.NEW_BUILDER.of(null, folder, resources, options))
                .build();
    }

    private static String compact(RocksDBKv kv) throws IOException {
        for (byte row = 0; row < ROWS; row++) {
            kv.put(new byte[] {row}, new byte[] {row, row});
            if (isDeleted(row)) {
                kv.delete(new byte[] {row});
            }
        }
        Database database = HeldBucket.databaseOf(kv);
        byte[] reply = Bridge.server(Bridge.encode(Bridge.request("self_test")), database);
        String layout = Bridge.open(reply).getAsString();
        database.abortForClose();
        return layout;
    }

    private static void checkRows(RocksDBKv kv) throws IOException {
        for (byte row = 0; row < ROWS; row++) {
            byte[] expected = isDeleted(row) ? null : new byte[] {row, row};
            if (!Arrays.equals(kv.get(new byte[] {row}), expected)) {
                throw new IOException("Fluss reads other rows afterwards");
            }
        }
    }

    private static boolean isDeleted(int row) {
        return row % 2 == 1;
    }
}
