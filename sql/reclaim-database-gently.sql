-- Every primary-key table of a database. The rate and the disk budget are per server.
CALL sys.compact_kv(`database` => 'shop', `options` => 'rate=50mb,disk-budget=2gb,timeout=4h');
