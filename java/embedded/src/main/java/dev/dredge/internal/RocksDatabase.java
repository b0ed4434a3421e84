package dev.dredge.internal;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.CompactionOptions;
import org.rocksdb.CompressionType;
import org.rocksdb.FlushOptions;
import org.rocksdb.LiveFileMetaData;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.SstFileReader;
import org.rocksdb.Status;

/**
 * Answers the engine's questions about one column family; {@code live.rs} is the other end. All
 * calls into RocksJava are here. Thread-safe. The database must stay open during each answer, and
 * nothing of it is held between answers.
 */
public final class RocksDatabase implements Host {
    private static final char[] HEX_DIGITS = "0123456789abcdef".toCharArray();

    private final RocksDB db;

    /** Null stands for the default one, to which a TtlDB of RocksJava 8 has no handle. */
    private final ColumnFamilyHandle family;

    public RocksDatabase(RocksDB db, ColumnFamilyHandle family) {
        this.db = db;
        this.family = family;
    }

    /** For the default column family. */
    public RocksDatabase(RocksDB db) {
        this(db, open(db).getDefaultColumnFamily());
    }

    @Override
    public JsonElement answer(String op, JsonObject request) {
        open(db);
        try {
            switch (op) {
                case "identity":
                    return identity();
                case "live_files":
                    return liveFiles();
                case "properties":
                    return properties(strings(request, "names"));
                case "flush":
                    flush();
                    return null;
                case "verify":
                    verify(request.get("path").getAsString());
                    return null;
                case "compact":
                    return compact(request);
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

    /** Makes a running step return soon. The database can then only be closed. */
    public void abortForClose() {
        db.cancelAllBackgroundWork(false);
    }

    private static RocksDB open(RocksDB db) {
        if (!db.isOwningHandle()) {
            throw closed();
        }
        return db;
    }

    private static Failure closed() {
        return new Failure(
                "INTERRUPTED", "The database was closed. Compact it again once it is open.");
    }

    private byte[] familyName() throws RocksDBException {
        return family == null ? RocksDB.DEFAULT_COLUMN_FAMILY : family.getName();
    }

    private JsonObject identity() throws RocksDBException {
        JsonObject identity = new JsonObject();
        identity.addProperty("folder", db.getName());
        identity.addProperty("column_family", hex(familyName()));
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
                file.add(hex(live.smallestKey()));
                file.add(hex(live.largestKey()));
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

    private void flush() throws RocksDBException {
        if (family == null) {
            // Without a handle, flush() does nothing. This call flushes as a side effect.
            db.getLiveFiles(true);
            return;
        }
        try (FlushOptions options = new FlushOptions()) {
            db.flush(options.setWaitForFlush(true), family);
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

    private static String hex(byte[] bytes) {
        char[] digits = new char[2 * bytes.length];
        for (int i = 0; i < bytes.length; i++) {
            digits[2 * i] = HEX_DIGITS[bytes[i] >> 4 & 15];
            digits[2 * i + 1] = HEX_DIGITS[bytes[i] & 15];
        }
        return new String(digits);
    }
}
