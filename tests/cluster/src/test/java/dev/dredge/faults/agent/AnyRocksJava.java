package dev.dredge.faults.agent;

import java.beans.Expression;

/** Calls the server's RocksJava, whatever its package. */
public final class AnyRocksJava {
    private AnyRocksJava() {}

    /** What {@code kv.rocksdb.block.partitioned-index-filters} does on Fluss's main branch. */
    public static Object partitioned(Object options) {
        Object table = call(options, "tableFormatConfig");
        call(table, "setIndexType", call(type("IndexType"), "valueOf", "kTwoLevelIndexSearch"));
        call(table, "setPartitionFilters", true);
        return call(options, "setTableFormatConfig", table);
    }

    static void setCompactionThreads(int threads) {
        Object low = call(type("Priority"), "valueOf", "LOW");
        call(call(type("Env"), "getDefault"), "setBackgroundThreads", threads, low);
    }

    static Object call(Object target, String method, Object... arguments) {
        try {
            return new Expression(target, method, arguments).getValue();
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    private static Class<?> type(String name) {
        try {
            Class<?> kv = Class.forName("org.apache.fluss.server.kv.rocksdb.RocksDBKv");
            return Class.forName(
                    kv.getMethod("getDb").getReturnType().getPackageName() + "." + name);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }
}
