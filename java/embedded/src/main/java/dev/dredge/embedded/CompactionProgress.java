package dev.dredge.embedded;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.util.Optional;

/** Where a compaction stood at one moment. */
public final class CompactionProgress {
    /** What a compaction is doing. */
    public enum Phase {
        INSPECTING,
        WAITING,
        COMPACTING
    }

    private final JsonObject progress;

    CompactionProgress(JsonObject progress) {
        this.progress = progress;
    }

    public Phase phase() {
        return Phase.valueOf(progress.get("phase").getAsString());
    }

    /** Why it waits, while the phase is {@link Phase#WAITING}. */
    public Optional<String> waitingReason() {
        return Optional.of(progress.get("waiting"))
                .filter(JsonElement::isJsonObject)
                .map(wait -> wait.getAsJsonObject().get("reason").getAsString());
    }

    /** The part of {@link #bytesTotal} that has been dealt with. */
    public long bytesDone() {
        return progress.get("bytes_done").getAsLong();
    }

    /** The size of the files to rewrite. It grows as each column family begins. */
    public long bytesTotal() {
        return progress.get("bytes_total").getAsLong();
    }

    public long bytesRead() {
        return progress.get("bytes_read").getAsLong();
    }

    public long bytesWritten() {
        return progress.get("bytes_written").getAsLong();
    }

    @Override
    public String toString() {
        String reason = waitingReason().map(why -> ", because " + why).orElse("");
        return phase() + ": " + bytesDone() + " of " + bytesTotal() + " bytes done" + reason;
    }
}
