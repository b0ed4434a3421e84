// Generated from native/control/src/api by ./dev generate. Do not edit.
package dev.dredge;

/** The state of a schedule. Only one without <code>every</code> ends as DONE or FAILED. */
public enum ScheduleStatus {
    /** It has no operation now. <code>waiting_reason</code> says why. */
    WAITING,
    /** One of its operations is active. */
    RUNNING,
    /** Every bucket that it chose has succeeded, or was dropped. */
    DONE,
    /** It has set some buckets aside, and has done all others. */
    FAILED,
    /** Only in results: a value that is newer than this client. */
    UNKNOWN
}
