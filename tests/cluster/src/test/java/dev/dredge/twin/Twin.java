package dev.dredge.twin;

import dev.dredge.harness.Wait;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.fluss.client.Connection;
import org.apache.fluss.client.admin.Admin;
import org.apache.fluss.client.admin.ListOffsetsResult;
import org.apache.fluss.client.admin.OffsetSpec;
import org.apache.fluss.client.metadata.KvSnapshots;
import org.apache.fluss.client.table.Table;
import org.apache.fluss.metadata.DatabaseDescriptor;
import org.apache.fluss.metadata.PartitionInfo;
import org.apache.fluss.metadata.TableBucket;
import org.apache.fluss.metadata.TablePath;

/** One table of a pair, and its buckets. */
final class Twin {
    static final String COMPACTED = "compacted";
    static final String UNTOUCHED = "untouched";

    private static final List<Integer> BUCKET_IDS =
            IntStream.range(0, Kind.BUCKETS).boxed().collect(Collectors.toList());

    final Kind kind;
    final TablePath path;
    final Admin admin;

    /** In the same order for both twins. */
    final List<TableBucket> buckets = new ArrayList<>();

    private final Connection connection;
    private final Map<Long, String> partitions = new LinkedHashMap<>();

    Twin(Connection connection, String database, Kind kind) throws Exception {
        this.connection = connection;
        this.kind = kind;
        this.path = TablePath.of(database, kind.name().toLowerCase(Locale.ROOT));
        this.admin = connection.getAdmin();
        admin.createDatabase(database, DatabaseDescriptor.EMPTY, true).get();
        admin.createTable(path, kind.descriptor(), false).get();
        long tableId = admin.getTableInfo(path).get().getTableId();
        if (kind == Kind.AUTO_PARTITION) {
            awaitPartitions();
            for (long partition : partitions.keySet()) {
                BUCKET_IDS.forEach(id -> buckets.add(new TableBucket(tableId, partition, id)));
            }
        } else {
            BUCKET_IDS.forEach(id -> buckets.add(new TableBucket(tableId, id)));
        }
    }

    private void awaitPartitions() throws Exception {
        Wait.until(
                        "Fluss has made the partitions of " + path,
                        () -> admin.listPartitionInfos(path).get(),
                        made -> made.size() >= 2)
                .stream()
                .sorted(Comparator.comparing(PartitionInfo::getPartitionName))
                .forEach(made -> partitions.put(made.getPartitionId(), made.getPartitionName()));
    }

    /** With the schema that it has now. */
    Table open() {
        return connection.getTable(path);
    }

    String writtenPartition() {
        return partitions.values().iterator().next();
    }

    KvSnapshots latestSnapshots(TableBucket bucket) throws Exception {
        String partition = partitions.get(bucket.getPartitionId());
        return partition == null
                ? admin.getLatestKvSnapshots(path).get()
                : admin.getLatestKvSnapshots(path, partition).get();
    }

    boolean hasSnapshot(TableBucket bucket) throws Exception {
        return latestSnapshots(bucket).getSnapshotId(bucket.getBucket()).isPresent();
    }

    /** The end of each bucket's changelog, once every leader answers. */
    Map<TableBucket, Long> awaitEndOffsets() throws Exception {
        Map<TableBucket, Long> ends = new LinkedHashMap<>();
        Wait.until(
                "every bucket of " + path + " has a leader",
                () -> {
                    try {
                        readEndOffsets(ends);
                        return "";
                    } catch (Exception noLeader) {
                        return noLeader.toString();
                    }
                },
                String::isEmpty);
        return ends;
    }

    private void readEndOffsets(Map<TableBucket, Long> ends) throws Exception {
        OffsetSpec latest = new OffsetSpec.LatestSpec();
        ListOffsetsResult offsets = null;
        for (TableBucket bucket : buckets) {
            if (bucket.getBucket() == 0) {
                String partition = partitions.get(bucket.getPartitionId());
                offsets =
                        partition == null
                                ? admin.listOffsets(path, BUCKET_IDS, latest)
                                : admin.listOffsets(path, partition, BUCKET_IDS, latest);
            }
            ends.put(bucket, offsets.bucketResult(bucket.getBucket()).get());
        }
    }

    @Override
    public String toString() {
        return path.toString();
    }
}
