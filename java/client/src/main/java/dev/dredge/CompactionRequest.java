package dev.dredge;

import static java.util.Objects.requireNonNull;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.fluss.metadata.PartitionSpec;
import org.apache.fluss.metadata.TablePath;

/** What to compact, and how. Immutable. The server checks it when it is submitted. */
public final class CompactionRequest {
    private final Map<String, String> arguments;

    private CompactionRequest(Map<String, String> arguments) {
        this.arguments = arguments;
    }

    /** Every primary-key table in the cluster. */
    public static CompactionRequest cluster(CompactionMode mode) {
        return database("*", mode);
    }

    /** Every primary-key table in one database. */
    public static CompactionRequest database(String database, CompactionMode mode) {
        return fromText(mode.name(), requireNonNull(database, "database"), null, null);
    }

    /** One table, with all its partitions. */
    public static CompactionRequest table(TablePath table, CompactionMode mode) {
        // A null must fail here: sent as "not given", it would widen the scope.
        return database(table.getDatabaseName(), mode)
                .with("table", requireNonNull(table.getTableName(), "table"));
    }

    /** A list of tables, such as {@code "shop.*, crm.customers, !shop.audit"}. */
    public static CompactionRequest tables(String tables, CompactionMode mode) {
        return fromText(mode.name(), null, requireNonNull(tables, "tables"), null);
    }

    /** The partitions chosen by text such as {@code "dt older than 7 days, region = eu"}. */
    public static CompactionRequest partition(
            TablePath table, String partition, CompactionMode mode) {
        return table(table, mode).with("partition", requireNonNull(partition, "partition"));
    }

    /** The partitions that match a spec with all of the partition keys, or the leading ones. */
    public static CompactionRequest partition(
            TablePath table, PartitionSpec partition, CompactionMode mode) {
        String text =
                partition.getSpecMap().entrySet().stream()
                        .map(
                                key ->
                                        key.getKey()
                                                + "="
                                                + requireNonNull(key.getValue(), key.getKey()))
                        .collect(Collectors.joining(","));
        return partition(table, text, mode);
    }

    /**
     * The buckets that an ended operation did not finish, each from where it was left. Its mode and
     * scope apply, but not its options.
     */
    public static CompactionRequest continuing(String id) {
        return fromText(null, null, null, null).with("continue", requireNonNull(id, "id"));
    }

    /**
     * A request as a person typed it, read as the arguments of {@code sys.compact_kv} are. Null
     * means that the argument was not given.
     */
    public static CompactionRequest fromText(
            String mode, String database, String table, String partition) {
        return new CompactionRequest(Map.of())
                .with("mode", mode)
                .with("database", database)
                .with("table", table)
                .with("partition", partition);
    }

    /**
     * A copy with these options, such as {@code "rate=50mb,timeout=4h"}, in place of any others.
     */
    public CompactionRequest withOptions(String options) {
        return with("options", options);
    }

    private CompactionRequest with(String name, String value) {
        Map<String, String> changed = new LinkedHashMap<>(arguments);
        changed.compute(name, (key, old) -> value);
        return new CompactionRequest(changed);
    }

    /** Retries repeat the token, so that a lost reply cannot start a second operation. */
    Map<String, Object> compact(String token) {
        return Commands.compact(
                token, get("mode"), get("database"), get("table"), get("partition"), options());
    }

    Map<String, Object> inspect() {
        return Commands.inspect(
                null, get("mode"), get("database"), get("table"), get("partition"), options());
    }

    Map<String, Object> schedule(String name) {
        return Commands.schedule(
                name, get("mode"), get("database"), get("table"), get("partition"), options());
    }

    private String options() {
        if (get("continue") == null) {
            return get("options");
        }
        return "continue=" + get("continue") + "," + arguments.getOrDefault("options", "");
    }

    private String get(String name) {
        return arguments.get(name);
    }

    @Override
    public String toString() {
        return "CompactionRequest" + arguments;
    }
}
