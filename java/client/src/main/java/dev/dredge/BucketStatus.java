package dev.dredge;

/** The state of one bucket within an operation. */
public enum BucketStatus {
    PENDING,
    RUNNING,
    /** The bucket is compacted, and a committed snapshot holds the result. */
    SUCCEEDED,
    FAILED,
    CANCELLED,
    /** A state that is newer than this client. */
    UNKNOWN
}
