CALL sys.pause_compaction('<id>');
CALL sys.set_compaction('<id>', 'rate=10mb');
CALL sys.resume_compaction('<id>');
