package dev.dredge;

import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** One bucket of a report, with its verdict. */
public final class BucketReport {
    private final Fields fields;

    BucketReport(Fields fields) {
        this.fields = fields;
    }

    public BucketInfo getBucket() {
        return new BucketInfo(fields);
    }

    /** NOT_PROVED also if the server is too old to give one. */
    public Verdict getVerdict() {
        return verdictOf(fields);
    }

    /** Why the verdict is NOT_PROVED. Each cause is followed by its remedy. */
    public List<String> getReasons() {
        return fields.list(
                "reasons",
                reason -> reason.requiredText("cause") + " " + reason.requiredText("remedy"));
    }

    /** When Fluss is due to drop the last segment from before the erasure, if time alone does. */
    public Optional<Instant> getChangelogUntil() {
        return fields.time("changelog_until");
    }

    @Override
    public String toString() {
        return fields.toString();
    }

    static Verdict verdictOf(Fields fields) {
        return fields.constant("verdict", Verdict.UNKNOWN).orElse(Verdict.NOT_PROVED);
    }
}
