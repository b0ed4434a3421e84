package dev.dredge.internal;

/** An error on its way across the bridge. Its code is one of Rust's {@code ErrorCode} names. */
public final class Failure extends RuntimeException {
    private static final long serialVersionUID = 1;

    public final String code;

    /** Rust decides this, so it is false on the way to Rust. */
    public final boolean retryable;

    public Failure(String code, String message) {
        this(code, message, false);
    }

    public Failure(String code, String message, Throwable cause) {
        this(code, message);
        initCause(cause);
    }

    Failure(String code, String message, boolean retryable) {
        super(message);
        this.code = code;
        this.retryable = retryable;
    }
}
