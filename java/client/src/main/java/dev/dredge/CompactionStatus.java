package dev.dredge;

/** The state of an operation. SUCCEEDED, FAILED and CANCELLED are final. */
public enum CompactionStatus {
    PENDING,
    RUNNING,
    /** A cancel was accepted, and some bucket is still stopping. */
    CANCELLING,
    SUCCEEDED,
    /** At least one bucket failed. The others were still compacted. */
    FAILED,
    CANCELLED,
    /** A state that is newer than this client. */
    UNKNOWN
}
