package example;

import static example.Checks.check;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dredge.embedded.Compaction;
import dev.dredge.embedded.Dredge;
import java.util.Arrays;
import org.rocksdb.FlushOptions;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.TableProperties;

/** {@code Database FOLDER STEP...}, where a step is load, reclaim or check. */
public final class Database {
    private static final int ROWS = 20_000;

    private Database() {}

    public static void main(String[] arguments) throws Exception {
        RocksDB.loadLibrary();
        try (Options options = new Options().setCreateIfMissing(true);
                RocksDB db = RocksDB.open(options, arguments[0])) {
            for (String step : Arrays.asList(arguments).subList(1, arguments.length)) {
                switch (step) {
                    case "load":
                        loadAndDeleteHalf(db);
                        break;
                    case "reclaim":
                        try (Compaction run = Dredge.on(db).reclaim()) {
                            System.out.println(run.await());
                        }
                        break;
                    case "check":
                        checkReclaimed(db);
                        break;
                    default:
                        throw new IllegalArgumentException("Unknown step " + step);
                }
            }
        }
    }

    private static void loadAndDeleteHalf(RocksDB db) throws RocksDBException {
        try (FlushOptions flush = new FlushOptions().setWaitForFlush(true)) {
            for (int id = 0; id < ROWS; id++) {
                db.put(key(id), value(id));
            }
            db.flush(flush);
            for (int id = 1; id < ROWS; id += 2) {
                db.delete(key(id));
            }
            db.flush(flush);
        }
    }

    private static void checkReclaimed(RocksDB db) throws RocksDBException {
        for (int id = 0; id < ROWS; id++) {
            byte[] expected = id % 2 == 0 ? value(id) : null;
            check(Arrays.equals(db.get(key(id)), expected), "Row " + id + " is wrong.");
        }
        long entries =
                db.getPropertiesOfAllTables().values().stream()
                        .mapToLong(TableProperties::getNumEntries)
                        .sum();
        check(entries == ROWS / 2, "The files hold " + entries + " entries, not only live rows.");
    }

    private static byte[] key(int id) {
        return String.format("key-%08d", id).getBytes(UTF_8);
    }

    private static byte[] value(int id) {
        return ("value-" + id).repeat(10).getBytes(UTF_8);
    }
}
