package dev.dredge.internal;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.rocksdb.Range;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksIterator;
import org.rocksdb.SizeApproximationFlag;
import org.rocksdb.Slice;

/** Samples the rows of a database's default column family, as Rust's {@code Rows} asks. */
final class RocksRows {
    /** A probe ends in a run of so many dead entries, which could have any length. */
    private static final long MAX_SKIPPED_KEYS = 1000;

    private RocksRows() {}

    static JsonArray bytesBefore(RocksDB db, JsonObject request) {
        JsonArray sizes = new JsonArray();
        try (Slice lowest = new Slice(new byte[0])) {
            for (JsonElement key : request.getAsJsonArray("keys")) {
                try (Slice limit = new Slice(Hex.parse(key.getAsString()))) {
                    long[] size =
                            db.getApproximateSizes(
                                    List.of(new Range(lowest, limit)),
                                    SizeApproximationFlag.INCLUDE_FILES,
                                    SizeApproximationFlag.INCLUDE_MEMTABLES);
                    sizes.add(size[0]);
                }
            }
        }
        return sizes;
    }

    static JsonArray countStamps(RocksDB db, JsonObject request) {
        int offset = request.get("offset").getAsInt();
        long oldUpTo = request.get("old_up_to").getAsLong();
        JsonArray found = new JsonArray();
        try (ReadOptions options = new ReadOptions()) {
            options.setFillCache(false)
                    .setTotalOrderSeek(true)
                    .setMaxSkippableInternalKeys(MAX_SKIPPED_KEYS);
            try (RocksIterator rows = db.newIterator(options)) {
                for (JsonElement probe : request.getAsJsonArray("probes")) {
                    found.add(count(rows, probe.getAsJsonObject(), offset, oldUpTo));
                }
            }
        }
        return found;
    }

    private static JsonObject count(RocksIterator row, JsonObject probe, int offset, long oldUpTo) {
        long minRows = probe.get("min_rows").getAsLong();
        long maxRows = probe.get("max_rows").getAsLong();
        long maxBytes = probe.get("max_bytes").getAsLong();
        byte[] rangeEnd = Hex.parse(probe.get("range_end").getAsString());
        byte[] end =
                probe.get("end").isJsonNull() ? null : Hex.parse(probe.get("end").getAsString());
        long bytes = 0;
        long oldBytes = 0;
        long latestOld = Long.MIN_VALUE;
        row.seek(Hex.parse(probe.get("start").getAsString()));
        for (long rows = 0; row.isValid() && rows < maxRows && bytes < maxBytes; rows++) {
            byte[] key = row.key();
            byte[] limit = rows < minRows ? end : rangeEnd;
            if (limit != null && Arrays.compareUnsigned(key, limit) >= 0) {
                break;
            }
            ByteBuffer value = ByteBuffer.wrap(row.value());
            bytes += key.length + value.limit();
            if (value.limit() >= offset + Long.BYTES && value.getLong(offset) <= oldUpTo) {
                oldBytes += key.length + value.limit();
                latestOld = Math.max(latestOld, value.getLong(offset));
            }
            row.next();
        }
        JsonObject stamps = new JsonObject();
        stamps.addProperty("bytes", bytes);
        stamps.addProperty("old_bytes", oldBytes);
        stamps.addProperty("latest_old", oldBytes > 0 ? latestOld : null);
        return stamps;
    }
}
