package dev.dredge.embedded;

import dev.dredge.internal.Failure;

/** A compaction was refused or has failed. The message says what to do. */
public final class DredgeException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final String code;
    private final boolean retryable;

    DredgeException(String code, String message) {
        this(code, message, false);
    }

    private DredgeException(String code, String message, boolean retryable) {
        super(message);
        this.code = code;
        this.retryable = retryable;
    }

    static DredgeException of(Throwable problem) {
        if (problem instanceof Failure) {
            Failure failure = (Failure) problem;
            return new DredgeException(failure.code, failure.getMessage(), failure.retryable);
        }
        DredgeException unexpected = new DredgeException("INTERNAL", problem.toString());
        unexpected.initCause(problem);
        return unexpected;
    }

    /** A stable name for the kind of error, such as {@code DAMAGED_FILE}. */
    public String code() {
        return code;
    }

    /** Whether the same compaction can succeed later without any change. */
    public boolean isRetryable() {
        return retryable;
    }
}
