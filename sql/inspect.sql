-- Is Dredge ready everywhere, and which tables are worth compacting?
CALL sys.list_compaction_servers();
CALL sys.inspect_kv(`database` => '*');
CALL sys.inspect_kv(`table` => 'shop.events', `mode` => 'migrate');
