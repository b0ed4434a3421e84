package dev.dredge;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** What an operation removed, and what the cluster still held when it was checked. */
public final class OperationReport {
    private final List<Fields> pages;
    private final Fields last;

    OperationReport(List<Fields> pages) {
        this.pages = pages;
        last = pages.get(pages.size() - 1);
    }

    public CompactionInfo getOperation() {
        return new CompactionInfo(last.requiredObject("operation"));
    }

    public List<BucketInfo> getBuckets() {
        return Fields.joined(pages, "buckets", BucketInfo::new);
    }

    /** That of the weakest bucket. NOT_PROVED also if the server is too old to give one. */
    public Verdict getVerdict() {
        return BucketReport.verdictOf(last);
    }

    /** Under STATE_ERASED: when Fluss is due to drop the last old segment, if time alone does. */
    public Optional<Instant> getChangelogUntil() {
        return last.time("changelog_until");
    }

    /** Each bucket with its verdict. */
    public List<BucketReport> getBucketReports() {
        return Fields.joined(pages, "buckets", BucketReport::new);
    }

    /** The bytes in former leaders' folders, on the servers that were seen. */
    public Optional<Long> getUnusedFolderBytes() {
        return last.requiredObject("totals").number("unused_folder_bytes");
    }

    /** This and the other totals count the buckets that succeeded. */
    public long getTombstonesBefore() {
        return total("tombstones_before");
    }

    public long getTombstonesAfter() {
        return total("tombstones_after");
    }

    public long getBytesBefore() {
        return total("bytes_before");
    }

    public long getBytesAfter() {
        return total("bytes_after");
    }

    /** The SST files that only snapshots from before the compaction hold. */
    public long getOldRemoteFiles() {
        return total("old_remote_files");
    }

    public long getOldRemoteBytes() {
        return total("old_remote_bytes");
    }

    /** Files that no snapshot holds: being uploaded or deleted, or left by a crash. */
    public long getUnreferencedRemoteFiles() {
        return total("unreferenced_remote_files");
    }

    /** The buckets whose remote files could not be checked, and so are in no total of those. */
    public long getUncheckedBuckets() {
        return total("unchecked_buckets");
    }

    /** Why this report proves less than it might seem to, if it does. */
    public List<String> getWarnings() {
        return last.texts("warnings");
    }

    /** Where deleted rows can still be, whatever the report says. */
    public List<String> getNotCovered() {
        return last.texts("not_covered");
    }

    /** The whole report, with each bucket's old remote files and the snapshots that hold them. */
    public String toJson() {
        return last.toJson(
                Map.of("buckets", Fields.joined(pages, "buckets", bucket -> bucket)),
                "text",
                "next_offset");
    }

    /** The whole report as lines for people. */
    @Override
    public String toString() {
        return pages.stream().map(page -> page.requiredText("text")).collect(Collectors.joining());
    }

    private long total(String name) {
        return last.requiredObject("totals").requiredNumber(name);
    }
}
