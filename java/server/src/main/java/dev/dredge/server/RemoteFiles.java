package dev.dredge.server;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import dev.dredge.internal.Failure;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Base64;
import java.util.stream.Stream;
import org.apache.fluss.fs.FileStatus;
import org.apache.fluss.fs.FileSystem;
import org.apache.fluss.fs.FsPath;

/** Remote storage through Fluss's own file systems, which reach every scheme that it does. */
final class RemoteFiles {
    private static final int LISTING_TRIES = 5;

    private RemoteFiles() {}

    static JsonElement answer(String op, JsonObject request) {
        FsPath path = new FsPath(request.get("uri").getAsString());
        try {
            FileSystem files = path.getFileSystem();
            switch (op) {
                case "write_file":
                    write(files, path, request.get("base64").getAsString());
                    return null;
                case "read_file":
                    return files.exists(path) ? read(files, path) : null;
                case "list_folders":
                    return folders(files, path);
                case "list_files":
                    return files(files, path);
                case "remove":
                    if (!files.delete(path, true) && files.exists(path)) {
                        throw new IOException("Cannot delete " + path.getName());
                    }
                    return null;
                default:
                    throw new IllegalArgumentException("Unknown question " + op);
            }
        } catch (IOException e) {
            throw new Failure("UNAVAILABLE", e.toString());
        }
    }

    private static void write(FileSystem files, FsPath path, String base64) throws IOException {
        // Names are unique, so this can only overwrite what a failed try left behind.
        try (OutputStream file = files.create(path, FileSystem.WriteMode.OVERWRITE)) {
            file.write(Base64.getDecoder().decode(base64));
        }
    }

    private static JsonElement read(FileSystem files, FsPath path) throws IOException {
        try (InputStream file = files.open(path)) {
            return new JsonPrimitive(Base64.getEncoder().encodeToString(file.readAllBytes()));
        }
    }

    private static JsonArray folders(FileSystem files, FsPath path) throws IOException {
        JsonArray names = new JsonArray();
        list(files, path)
                .filter(FileStatus::isDir)
                .forEach(entry -> names.add(entry.getPath().getName()));
        return names;
    }

    private static JsonArray files(FileSystem files, FsPath path) throws IOException {
        JsonArray found = new JsonArray();
        list(files, path)
                .filter(entry -> !entry.isDir())
                .forEach(
                        entry -> {
                            JsonObject file = new JsonObject();
                            file.addProperty("name", entry.getPath().getName());
                            file.addProperty("bytes", entry.getLen());
                            found.add(file);
                        });
        return found;
    }

    private static Stream<FileStatus> list(FileSystem files, FsPath path) throws IOException {
        for (int tries = 1; ; tries++) {
            try {
                FileStatus[] entries = files.listStatus(path);
                if (entries == null) {
                    throw new FileNotFoundException("Cannot list " + path.getName());
                }
                return Stream.of(entries);
            } catch (FileNotFoundException e) {
                // Fluss's listing of a local folder fails if an entry is removed meanwhile.
                if (!files.exists(path)) {
                    return Stream.empty();
                }
                if (tries == LISTING_TRIES) {
                    throw e;
                }
            }
        }
    }
}
