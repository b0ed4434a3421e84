package dev.dredge.harness;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;
import org.apache.fluss.client.admin.Admin;
import org.apache.fluss.client.metadata.KvSnapshotMetadata;
import org.apache.fluss.exception.NetworkException;
import org.apache.fluss.fs.FsPathAndFileName;
import org.apache.fluss.metadata.TableBucket;
import org.forstdb.LiveFileMetaData;
import org.forstdb.Options;
import org.forstdb.RocksDB;
import org.forstdb.RocksDBException;

/**
 * A snapshot that Fluss has committed for one bucket. It is read with Fluss's client and RocksDB
 * alone, so it is evidence that owes nothing to Dredge. The RocksDB is ForSt, since the one in
 * Fluss's client cannot read a newer server's files.
 */
public final class Snapshot {
    public final TableBucket bucket;
    public final long id;
    public final long logOffset;
    public final List<SstFile> files;

    static {
        RocksDB.loadLibrary();
    }

    public Snapshot(Admin admin, TableBucket bucket, long id) throws Exception {
        KvSnapshotMetadata metadata =
                Wait.until("a server answers", () -> metadata(admin, bucket, id), Objects::nonNull);
        this.bucket = bucket;
        this.id = id;
        this.logOffset = metadata.getLogOffset();
        this.files = readFiles(metadata);
    }

    /** Null if Fluss's client has picked a server that a test has killed. */
    private static KvSnapshotMetadata metadata(Admin admin, TableBucket bucket, long id)
            throws Exception {
        try {
            return admin.getKvSnapshotMetadata(bucket, id).get();
        } catch (ExecutionException failure) {
            if (failure.getCause() instanceof NetworkException) {
                return null;
            }
            throw failure;
        }
    }

    /** Only the MANIFEST knows the levels, so this opens the snapshot as a database. */
    private static List<SstFile> readFiles(KvSnapshotMetadata metadata)
            throws IOException, RocksDBException {
        Path folder = Files.createTempDirectory("dredge-snapshot-");
        try {
            Map<String, Path> remotePaths = new HashMap<>();
            for (FsPathAndFileName file : metadata.getSnapshotFiles()) {
                Path remotePath = Path.of(file.getPath().getPath());
                remotePaths.put(file.getFileName(), remotePath);
                Files.createSymbolicLink(folder.resolve(file.getFileName()), remotePath);
            }
            List<SstFile> files = new ArrayList<>();
            try (Options options = new Options();
                    RocksDB db = RocksDB.openReadOnly(options, folder.toString())) {
                for (LiveFileMetaData live : db.getLiveFilesMetaData()) {
                    String name = Path.of(live.fileName()).getFileName().toString();
                    files.add(new SstFile(name, live, remotePaths.get(name)));
                }
            }
            return files;
        } finally {
            Folders.delete(folder);
        }
    }

    public static List<SstFile> filesOf(List<Snapshot> snapshots) {
        return snapshots.stream()
                .flatMap(snapshot -> snapshot.files.stream())
                .collect(Collectors.toList());
    }

    public long bytes() {
        return files.stream().mapToLong(file -> file.bytes).sum();
    }

    public long entries() {
        return files.stream().mapToLong(file -> file.entries).sum();
    }

    public long tombstones() {
        return files.stream().mapToLong(file -> file.tombstones).sum();
    }

    public long levelCount() {
        return files.stream().mapToInt(file -> file.level).distinct().count();
    }

    public List<String> fileNames() {
        return files.stream().map(file -> file.name).sorted().collect(Collectors.toList());
    }

    @Override
    public String toString() {
        return "snapshot " + id + " of " + bucket + " at offset " + logOffset + ": " + files;
    }
}
