-- Replace <id> with an operation_id from the first result.
CALL sys.list_compactions();
CALL sys.get_compaction('<id>');
CALL sys.list_compaction_buckets('<id>');
