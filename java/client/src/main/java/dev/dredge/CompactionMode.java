package dev.dredge;

/** What a compaction rewrites. */
public enum CompactionMode {
    /** Merges each bucket into one level, and leaves alone the bottom files that need no merge. */
    OPTIMIZE,
    /** As OPTIMIZE, and also rewrites every bottom file that may hold deleted or old rows. */
    RECLAIM,
    /** Rewrites the files whose layout differs from the servers' settings. */
    MIGRATE,
    /** Only in results: a mode that is newer than this client. */
    UNKNOWN
}
