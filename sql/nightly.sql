-- Every night, compacts the buckets that are idle and would free a fifth of their size.
CALL sys.schedule_compaction(`name` => 'nightly', `database` => '*',
    `options` => 'every=1d,window=22:00-06:00 Europe/Berlin,idle-for=6h,min-gain=20%,rate=50mb');
CALL sys.compaction_overview();
