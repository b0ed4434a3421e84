package dev.dredge;

/** The state of an operation. SUCCEEDED, FAILED and CANCELLED are final. */
public enum CompactionStatus {
    PENDING,
    RUNNING,
    /** Every running bucket has stopped at a step and saved its work. The deadline runs on. */
    PAUSED,
    /** A cancel was accepted, and some bucket is still stopping. */
    CANCELLING,
    SUCCEEDED,
    /** At least one bucket failed. The others were still compacted. */
    FAILED,
    CANCELLED,
    /** A state that is newer than this client. */
    UNKNOWN
}
