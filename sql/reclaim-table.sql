-- Free the space of deleted and overwritten rows, and wait for the end.
CALL sys.compact_kv(`table` => 'shop.orders', `mode` => 'reclaim', `wait` => true);
