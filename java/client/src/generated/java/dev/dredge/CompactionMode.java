// Generated from native/control/src/api by ./dev generate. Do not edit.
package dev.dredge;

/** What a compaction rewrites. */
public enum CompactionMode {
    /** Merges all files into one level, and leaves alone the bottom files that need no merge. */
    OPTIMIZE,
    /** As OPTIMIZE, and also rewrites every bottom file that may hold deleted or old rows. */
    RECLAIM,
    /** Rewrites the files whose layout differs from the options in effect. */
    MIGRATE,
    /** Only in results: a value that is newer than this client. */
    UNKNOWN
}
