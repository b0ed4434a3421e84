package dev.dredge.faults;

import dev.dredge.BucketInfo;
import dev.dredge.CompactionException;
import java.util.List;
import java.util.stream.Collectors;

/** What became of the buckets of one operation. */
final class Outcomes {
    final List<BucketInfo> buckets;

    Outcomes(List<BucketInfo> buckets) {
        this.buckets = buckets;
    }

    /** For each bucket, its error's code, or else its status. */
    List<String> all() {
        return buckets.stream().map(Outcomes::of).collect(Collectors.toList());
    }

    String of(int bucket) {
        return of(buckets.get(bucket));
    }

    String messageOf(int bucket) {
        return buckets.get(bucket).getError().orElseThrow().getMessage();
    }

    List<BucketInfo> with(String outcome) {
        return buckets.stream().filter(b -> of(b).equals(outcome)).collect(Collectors.toList());
    }

    Outcomes on(int server) {
        return new Outcomes(
                buckets.stream()
                        .filter(bucket -> bucket.getServerId().orElse(-1) == server)
                        .collect(Collectors.toList()));
    }

    private static String of(BucketInfo bucket) {
        return bucket.getError()
                .map(CompactionException::getCode)
                .orElse(bucket.getStatus().name());
    }
}
