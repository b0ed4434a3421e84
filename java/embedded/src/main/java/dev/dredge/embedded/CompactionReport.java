package dev.dredge.embedded;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** What a compaction did, summed over its column families. {@link #toString} is for people. */
public final class CompactionReport {
    private final JsonObject outcome;
    private final JsonObject report;

    CompactionReport(JsonObject outcome) {
        this.outcome = outcome;
        this.report = outcome.getAsJsonObject("report");
    }

    /** Whether a cancel ended the work before it was complete. */
    public boolean isCancelled() {
        return !outcome.get("finished").getAsBoolean();
    }

    /** The size of the live SST files at the start, after the flush. */
    public long liveBytesBefore() {
        return census("before", "live_bytes");
    }

    /** The size of the live SST files at the end, without the files that are only held. */
    public long liveBytesAfter() {
        return census("after", "live_bytes");
    }

    public long filesBefore() {
        return census("before", "files");
    }

    public long filesAfter() {
        return census("after", "files");
    }

    public long tombstonesBefore() {
        return census("before", "tombstones");
    }

    public long tombstonesAfter() {
        return census("after", "tombstones");
    }

    public long bytesRead() {
        return figure("bytes_read");
    }

    public long bytesWritten() {
        return figure("bytes_written");
    }

    /** How many files the steps took in. */
    public long filesRewritten() {
        return figure("files_rewritten");
    }

    /** The size of the live files in which a RocksDB snapshot may keep dead rows. */
    public long pinnedBytes() {
        return figure("pinned_bytes");
    }

    /** The size of the replaced files that iterators or hard links keep on disk. */
    public long heldBytes() {
        return figure("held_by_iterators_bytes") + figure("held_by_links_bytes");
    }

    /** The time spent waiting for the rate, for writers or for disk. */
    public Duration waited() {
        return Duration.ofMillis(figure("waiting_ms"));
    }

    /** Stable names of the reasons why less was freed, such as {@code PINNED_BY_SNAPSHOT}. */
    public List<String> notes() {
        return strings(report.getAsJsonArray("notes"));
    }

    /** The database's column families that were not compacted. The figures do not cover them. */
    public List<String> columnFamiliesLeftOut() {
        return strings(outcome.getAsJsonArray("left_out"));
    }

    @Override
    public String toString() {
        return outcome.get("text").getAsString();
    }

    /** Also for the benchmark, which needs figures that are not API. */
    long figure(String name) {
        return report.get(name).getAsLong();
    }

    private static List<String> strings(JsonArray array) {
        List<String> strings = new ArrayList<>();
        array.forEach(element -> strings.add(element.getAsString()));
        return strings;
    }

    private long census(String moment, String name) {
        return report.getAsJsonObject(moment).get(name).getAsLong();
    }
}
