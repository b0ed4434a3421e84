-- The leading partition keys are enough: this takes every region of one day.
CALL sys.compact_kv(`table` => 'shop.events', `partition` => 'dt=2026-01-01');
