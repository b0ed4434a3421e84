package dev.dredge.harness;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;

/** What the footer of an SST file of format 2 to 5 leads to. It owes nothing to Dredge's reader. */
public final class SstFooter {
    private static final int BYTES = 53;

    private SstFooter() {}

    /** Only the name of a filter's block, in the metaindex, says whether it is partitioned. */
    public static boolean hasPartitionedFilter(Path file) throws IOException {
        ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(file));
        bytes.position(bytes.limit() - BYTES + 1);
        String metaindex = new String(bytes.array(), varint(bytes), varint(bytes), ISO_8859_1);
        boolean isPartitioned = metaindex.contains("partitionedfilter.");
        if (isPartitioned == metaindex.contains("fullfilter.")) {
            throw new IllegalStateException(file + " has no filter, or another format.");
        }
        return isPartitioned;
    }

    private static int varint(ByteBuffer bytes) {
        byte next = bytes.get();
        return next >= 0 ? next : next & 0x7f | varint(bytes) << 7;
    }
}
