-- Frees the space of deleted rows in remote storage too, and shows the proof.
CALL sys.compact_kv(`table` => 'shop.orders', `options` => 'release-snapshots=true', `wait` => true);
CALL sys.report_compaction('<id>');
CALL sys.report_compaction(operation_id => '<id>', `format` => 'json');
