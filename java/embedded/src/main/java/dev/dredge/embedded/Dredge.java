package dev.dredge.embedded;

import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import dev.dredge.internal.Bridge;
import dev.dredge.internal.Failure;
import dev.dredge.internal.Host;
import dev.dredge.internal.RocksJava;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.RocksDB;

/**
 * Compacts an open RocksJava database in short steps, while it goes on serving reads and writes.
 *
 * <pre>{@code
 * try (Compaction run = Dredge.on(db).rate("50mb").diskBudget("1gb").reclaim()) {
 *     System.out.println(run.await());
 * }
 * }</pre>
 *
 * <p>Instances are immutable: each setting returns a new one. Settings are checked when a
 * compaction starts, which throws a {@link DredgeException} for a bad one.
 */
public final class Dredge {
    private final Object db;

    /** Null in it stands for the default one. */
    private final List<?> families;

    private final JsonObject settings;

    private Dredge(Object db, List<?> families, JsonObject settings) {
        this.db = db;
        this.families = families;
        this.settings = settings;
    }

    /** Chooses the default column family. */
    public static Dredge on(RocksDB db) {
        return onRelocated(db);
    }

    /** Chooses column families of {@code db}, to be compacted one after another. */
    public static Dredge on(RocksDB db, List<ColumnFamilyHandle> columnFamilies) {
        return onRelocated(db, columnFamilies);
    }

    /**
     * As {@link #on(RocksDB)}, for a RocksJava in any package, such as {@code org.forstdb}.
     *
     * @param db an instance of that package's {@code RocksDB}
     */
    public static Dredge onRelocated(Object db) {
        Objects.requireNonNull(db, "db");
        return new Dredge(db, Collections.singletonList(null), Bridge.request("open"));
    }

    /**
     * As {@link #on(RocksDB, List)}, for a RocksJava in any package.
     *
     * @param db an instance of that package's {@code RocksDB}
     * @param columnFamilies instances of that package's {@code ColumnFamilyHandle}
     */
    public static Dredge onRelocated(Object db, List<?> columnFamilies) {
        Objects.requireNonNull(db, "db");
        if (columnFamilies.isEmpty()) {
            throw new DredgeException(
                    "INVALID_ARGUMENT",
                    "columnFamilies is empty. Name at least one, or use Dredge.on(db).");
        }
        return new Dredge(db, List.copyOf(columnFamilies), Bridge.request("open"));
    }

    /** Limits bytes read plus bytes written per second, as in {@code "50mb"}. Default: no limit. */
    public Dredge rate(String rate) {
        return with("rate", new JsonPrimitive(Objects.requireNonNull(rate, "rate")));
    }

    /** Limits the extra disk in use at any moment. Default: {@code "1gb"}. */
    public Dredge diskBudget(String size) {
        return with("disk_budget", new JsonPrimitive(Objects.requireNonNull(size, "size")));
    }

    /** Lets this many steps run at once, on disjoint key ranges. Default: 1. */
    public Dredge threads(int threads) {
        return with("threads", new JsonPrimitive(threads));
    }

    /** Limits how long one step may wait for writers or for disk. Default: {@code "30min"}. */
    public Dredge maxWait(String duration) {
        return with("max_wait", new JsonPrimitive(Objects.requireNonNull(duration, "duration")));
    }

    /** Starts merging all levels into one. */
    public Compaction optimize() {
        return start("OPTIMIZE");
    }

    /** Starts merging all levels into one, and rewriting every file that may hold dead rows. */
    public Compaction reclaim() {
        return start("RECLAIM");
    }

    /** Starts rewriting the files whose layout differs from the options in effect. */
    public Compaction migrate() {
        return start("MIGRATE");
    }

    private Dredge with(String name, JsonPrimitive value) {
        JsonObject changed = settings.deepCopy();
        changed.add(name, value);
        return new Dredge(db, families, changed);
    }

    private Compaction start(String mode) {
        JsonObject request = with("mode", new JsonPrimitive(mode)).settings;
        try {
            List<Host> hosts =
                    families.stream()
                            .map(family -> RocksJava.database(db, family))
                            .collect(Collectors.toList());
            return Compaction.start(request, hosts);
        } catch (Failure failure) {
            throw DredgeException.of(failure);
        }
    }
}
