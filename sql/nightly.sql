-- Stops and saves its work at six. The next night, go on with the id of the night before.
CALL sys.compact_kv(`database` => '*', `mode` => 'migrate', `options` => 'stop-at=06:00 Europe/Berlin');
CALL sys.compact_kv(`options` => 'continue=<id>,stop-at=06:00 Europe/Berlin');
