package dev.dredge.internal;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.CompactionOptions;
import org.rocksdb.CompressionType;
import org.rocksdb.FlushOptions;
import org.rocksdb.LiveFileMetaData;
import org.rocksdb.Options;
import org.rocksdb.Range;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.SizeApproximationFlag;
import org.rocksdb.Slice;
import org.rocksdb.SstFileReader;
import org.rocksdb.Status;

/**
 * Answers the engine's questions about one column family; {@code live.rs} is the other end. Only
 * {@link RocksJava} loads this class. Thread-safe. The database must stay open during each answer,
 * and nothing of it is held between answers.
 */
public final class RocksDatabase implements Database {
    private final RocksDB db;
    private final ColumnFamilyHandle family;

    /** The database's own handle never counts as owned, and is open as long as the database. */
    private final boolean isOwnHandle;

    /** A null {@code family} stands for the default one. */
    public RocksDatabase(RocksDB db, ColumnFamilyHandle family)
            throws ReflectiveOperationException {
        this.db = db;
        if (!db.isOwningHandle()) {
            throw closed();
        }
        ColumnFamilyHandle own = ownHandle(db);
        this.family = family == null ? own : family;
        isOwnHandle = own.getNativeHandle() == this.family.getNativeHandle();
        if (isFamilyClosed()) {
            throw new Failure(
                    "INVALID_ARGUMENT",
                    "A column family's handle is closed. Keep it open until the compaction ends.");
        }
    }

    /** From RocksJava 8 on, the public call may give null, or a handle that has been closed. */
    private static ColumnFamilyHandle ownHandle(RocksDB db) throws ReflectiveOperationException {
        for (Method method : RocksDB.class.getDeclaredMethods()) {
            if (method.getName().equals("makeDefaultColumnFamilyHandle")) {
                method.setAccessible(true);
                return (ColumnFamilyHandle) method.invoke(db);
            }
        }
        return db.getDefaultColumnFamily();
    }

    @Override
    public JsonElement answer(String op, JsonObject request) {
        if (!db.isOwningHandle() || isFamilyClosed()) {
            throw closed();
        }
        try {
            switch (op) {
                case "identity":
                    return identity();
                case "live_files":
                    return liveFiles();
                case "properties":
                    return properties(strings(request, "names"));
                case "latest_sequence":
                    return new JsonPrimitive(db.getLatestSequenceNumber());
                case "bytes_between":
                    return bytesBetween(request);
                case "flush":
                    flush(request.get("how").getAsString());
                    return null;
                case "verify":
                    verify(request.get("path").getAsString());
                    return null;
                case "compact":
                    return compact(request);
                case "bytes_before":
                    return RocksRows.bytesBefore(db, request);
                case "count_stamps":
                    return RocksRows.countStamps(db, request);
                default:
                    throw new IllegalArgumentException("Unknown question " + op);
            }
        } catch (RocksDBException e) {
            Status status = e.getStatus();
            if (status != null && status.getCode() == Status.Code.ShutdownInProgress) {
                throw closed();
            }
            String kind = status == null ? "Error" : status.getCodeString();
            throw new Failure("STEP_FAILED", kind + ": " + e.getMessage());
        }
    }

    @Override
    public void abortForClose() {
        db.cancelAllBackgroundWork(false);
    }

    private boolean isFamilyClosed() {
        return !isOwnHandle && !family.isOwningHandle();
    }

    private static Failure closed() {
        return new Failure(
                "INTERRUPTED",
                "The database or the column family was closed. Compact it again once it is open.");
    }

    private byte[] familyName() throws RocksDBException {
        return isOwnHandle ? RocksDB.DEFAULT_COLUMN_FAMILY : family.getName();
    }

    private JsonObject identity() throws RocksDBException {
        JsonObject identity = new JsonObject();
        identity.addProperty("folder", db.getName());
        identity.addProperty("column_family", Hex.of(familyName()));
        return identity;
    }

    /** Not getColumnFamilyMetaData: in 6.20.3 it leaks references and cuts sequence numbers. */
    private JsonArray liveFiles() throws RocksDBException {
        byte[] name = familyName();
        JsonArray files = new JsonArray();
        for (LiveFileMetaData live : db.getLiveFilesMetaData()) {
            if (Arrays.equals(live.columnFamilyName(), name)) {
                // The fields of Rust's LiveFile, in order: names would double the message.
                JsonArray file = new JsonArray(8);
                file.add(live.path() + live.fileName());
                file.add(live.level());
                file.add(live.size());
                file.add(Hex.of(live.smallestKey()));
                file.add(Hex.of(live.largestKey()));
                file.add(live.smallestSeqno());
                file.add(live.largestSeqno());
                file.add(live.beingCompacted());
                files.add(file);
            }
        }
        return files;
    }

    private JsonArray properties(List<String> names) {
        JsonArray values = new JsonArray();
        names.forEach(name -> values.add(property(name)));
        return values;
    }

    private String property(String name) {
        try {
            return db.getProperty(family, name);
        } catch (RocksDBException unknownProperty) {
            return null;
        }
    }

    private JsonPrimitive bytesBetween(JsonObject request) {
        try (Slice from = new Slice(Hex.parse(request.get("from").getAsString()));
                Slice to = new Slice(Hex.parse(request.get("to").getAsString()))) {
            List<Range> range = List.of(new Range(from, to));
            SizeApproximationFlag where =
                    request.get("in_memtables").getAsBoolean()
                            ? SizeApproximationFlag.INCLUDE_MEMTABLES
                            : SizeApproximationFlag.INCLUDE_FILES;
            return new JsonPrimitive(db.getApproximateSizes(family, range, where)[0]);
        }
    }

    private void flush(String how) throws RocksDBException {
        if (how.equals("all_families")) {
            // The one call that flushes them all without a handle to each.
            db.getLiveFiles(true);
            return;
        }
        try (FlushOptions options = new FlushOptions()) {
            db.flush(options.setWaitForFlush(how.equals("wait")), family);
        }
    }

    private static void verify(String path) throws RocksDBException {
        try (Options options = new Options();
                SstFileReader reader = new SstFileReader(options)) {
            reader.open(path);
            reader.verifyChecksum();
        }
    }

    private JsonArray compact(JsonObject step) throws RocksDBException {
        try (CompactionOptions options = new CompactionOptions()) {
            // This odd name means "the column family's own compression".
            options.setCompression(CompressionType.DISABLE_COMPRESSION_OPTION)
                    .setOutputFileSizeLimit(step.get("file_bytes").getAsLong())
                    .setMaxSubcompactions(step.get("subcompactions").getAsInt());
            int level = step.get("output_level").getAsInt();
            // With several data paths RocksDB refuses this, where a number would pick wrongly.
            int onlyPath = -1;
            JsonArray outputs = new JsonArray();
            db.compactFiles(options, family, strings(step, "files"), level, onlyPath, null)
                    .forEach(outputs::add);
            return outputs;
        }
    }

    private static List<String> strings(JsonObject request, String name) {
        List<String> strings = new ArrayList<>();
        request.getAsJsonArray(name).forEach(element -> strings.add(element.getAsString()));
        return strings;
    }
}
