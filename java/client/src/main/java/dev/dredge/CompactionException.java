package dev.dredge;

import java.util.Objects;

/**
 * A refused or failed call, or the failure of a bucket. The code is stable and meant for programs;
 * the message is for people and says what to do.
 */
public final class CompactionException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final String code;
    private final boolean retryable;

    CompactionException(String code, String message, boolean retryable, Throwable cause) {
        // The message carries the code because SQL clients show nothing else.
        super(code + ": " + message, cause);
        this.code = Objects.requireNonNull(code);
        this.retryable = retryable;
    }

    CompactionException withAdvice(String advice) {
        String message = getMessage().substring((code + ": ").length());
        return new CompactionException(code, message + " " + advice, retryable, getCause());
    }

    /** A name such as {@code OPERATION_ACTIVE}. Newer servers may add codes. */
    public String getCode() {
        return code;
    }

    /** Whether the same request can succeed later without anyone changing anything. */
    public boolean isRetryable() {
        return retryable;
    }
}
