-- Buckets that have succeeded stay compacted. The status is CANCELLING until the rest have stopped.
CALL sys.cancel_compaction('<id>');
