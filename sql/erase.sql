-- Clears every copy of the deleted rows' state. The report has the verdict.
CALL sys.compact_kv(`table` => 'shop.orders', `options` => 'erase=true', `wait` => true);
CALL sys.report_compaction('<id>');
CALL sys.report_compaction(operation_id => '<id>', `format` => 'json');
