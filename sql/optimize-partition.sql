-- Merge one partition's files into one level, once writes to it have ended.
CALL sys.compact_kv(
    `table` => 'shop.events',
    `partition` => 'dt=2026-01-01,region=eu',
    `mode` => 'optimize');
