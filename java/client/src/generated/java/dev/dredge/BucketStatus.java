// Generated from native/control/src/api by ./dev generate. Do not edit.
package dev.dredge;

/** The state of one bucket within an operation. */
public enum BucketStatus {
    /** No server has taken the bucket yet. */
    PENDING,
    /** A server has taken the bucket. */
    RUNNING,
    /** The bucket is compacted. A committed snapshot holds the result, unless none was to be taken. */
    SUCCEEDED,
    /** The bucket's error says why. */
    FAILED,
    /** The operation stopped before the bucket had ended. */
    CANCELLED,
    /** Only in results: a value that is newer than this client. */
    UNKNOWN
}
