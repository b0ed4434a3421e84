package dev.dredge.harness;

import java.nio.file.Path;
import org.forstdb.LiveFileMetaData;
import org.forstdb.Options;
import org.forstdb.RocksDBException;
import org.forstdb.SstFileReader;
import org.forstdb.TableProperties;

/** One SST file of a snapshot, as RocksDB's own reader describes it. */
public final class SstFile {
    /** The file's name in the database, such as 000012.sst. */
    public final String name;

    public final Path remotePath;
    public final int level;
    public final long bytes;
    public final long entries;
    public final long tombstones;

    /** 0 for an index in one piece. */
    public final long indexPartitions;

    /** Such as LZ4, ZSTD or NoCompression. */
    public final String compression;

    SstFile(String name, LiveFileMetaData live, Path remotePath) throws RocksDBException {
        this.name = name;
        this.remotePath = remotePath;
        this.level = live.level();
        this.bytes = live.size();
        try (Options options = new Options();
                SstFileReader reader = new SstFileReader(options)) {
            reader.open(remotePath.toString());
            TableProperties properties = reader.getTableProperties();
            this.entries = properties.getNumEntries();
            this.tombstones = properties.getNumDeletions();
            this.indexPartitions = properties.getIndexPartitions();
            this.compression = properties.getCompressionName();
        }
    }

    @Override
    public String toString() {
        return String.format(
                "%s (L%d, %d bytes, %d entries, %d tombstones, %s)",
                name, level, bytes, entries, tombstones, compression);
    }
}
