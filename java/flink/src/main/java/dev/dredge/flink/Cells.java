package dev.dredge.flink;

import static java.util.stream.Collectors.joining;

import dev.dredge.BucketInfo;
import dev.dredge.CompactionInfo;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** The columns that hold a list of rows, as text. */
final class Cells {
    private Cells() {}

    static String currentExecutions(CompactionInfo operation) {
        return operation.getCurrentExecutions().stream()
                .map(bucket -> execution(bucket, operation.getObservedTime()))
                .collect(joining("; "));
    }

    /** For example "shop.orders/eu bucket 3 on server 1: COMPACTING 40% for 12 s". */
    private static String execution(BucketInfo bucket, Optional<Instant> now) {
        StringBuilder text =
                new StringBuilder(bucket.getDatabaseName() + "." + bucket.getTableName());
        bucket.getPartitionName().ifPresent(name -> text.append('/').append(name));
        text.append(" bucket ").append(bucket.getBucket());
        bucket.getServerId().ifPresent(id -> text.append(" on server ").append(id));
        text.append(": ").append(bucket.getPhase().orElse(bucket.getStatus().name()));
        long total = bucket.getBytesTotal().orElse(0L);
        if (total > 0) {
            text.append(' ').append(100 * bucket.getBytesDone().orElse(0L) / total).append('%');
        }
        if (bucket.getPhaseTime().isPresent() && now.isPresent()) {
            Duration spent = Duration.between(bucket.getPhaseTime().get(), now.get());
            text.append(" for ").append(Math.max(spent.toSeconds(), 0)).append(" s");
        }
        bucket.getWaitingReason().ifPresent(reason -> text.append(" (").append(reason).append(')'));
        return text.toString();
    }
}
