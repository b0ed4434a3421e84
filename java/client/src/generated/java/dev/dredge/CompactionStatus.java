// Generated from native/control/src/api by ./dev generate. Do not edit.
package dev.dredge;

/** The state of an operation. SUCCEEDED, FAILED and CANCELLED are final. */
public enum CompactionStatus {
    /** Accepted. No bucket has started. */
    PENDING,
    /** Under way. */
    RUNNING,
    /** Every running bucket has stopped at a step and saved its work. Until then the status stays RUNNING, with <code>pause_requested</code> set. The deadline runs on. */
    PAUSED,
    /** Cancelled or out of time, and a bucket is still stopping. */
    CANCELLING,
    /** Every bucket succeeded. */
    SUCCEEDED,
    /** A bucket failed. A failed bucket does not stop the others. */
    FAILED,
    /** Stopped before every bucket had ended, or some work was abandoned. */
    CANCELLED,
    /** Only in results: a value that is newer than this client. */
    UNKNOWN
}
