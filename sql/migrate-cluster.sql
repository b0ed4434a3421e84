-- After restarting the servers with another compression or Bloom filter setting,
-- rewrite the files that still have the old one.
CALL sys.compact_kv(`database` => '*', `mode` => 'migrate');
