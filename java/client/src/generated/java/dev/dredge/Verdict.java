// Generated from native/control/src/api by ./dev generate. Do not edit.
package dev.dredge;

/** What a report has found of the rows that were deleted before its operation began. */
public enum Verdict {
    /** Some copy may hold them. The report gives each reason and its remedy. */
    NOT_PROVED,
    /** No copy of the state can hold them. The changelog still does. */
    STATE_ERASED,
    /** Nothing in the cluster's state or changelog can hold them. */
    ERASED,
    /** Only in results: a value that is newer than this client. */
    UNKNOWN
}
