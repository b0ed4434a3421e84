//! Every option of RocksDB 6.20 to 11.8 whose effect on a compaction is understood.
//!
//! Those that shape files are listed in `translated.rs`. Any other option must be off.

use dredge_core::{Error, Result, quoted};
use dredge_format::options::Section;

use super::Overrides;
use crate::errors::EMBED;

/// Some values of these are refused, or change how the WAL is treated.
const JUDGED: &str = "
    allow_2pc allow_ingest_behind cf_allow_ingest_behind compaction_filter
    compaction_filter_factory compaction_options_universal compression_manager
    compression_per_level file_checksum_gen_factory filter_policy flush_block_policy_factory
    inplace_update_support merge_operator preclude_last_level_data_seconds prefix_extractor
    preserve_deletes recycle_log_file_num sst_partitioner_factory table_factory
    track_and_verify_wals track_and_verify_wals_in_manifest user_defined_index_factory
    wal_compression wal_dir wal_filter WAL_size_limit_MB WAL_ttl_seconds";

/// These steer the owner's memory, threads, logs and checks, and when it compacts. The files that
/// it can read are the same whatever they say.
const OF_A_RUNNING_DATABASE: &str = "
    access_hint_on_compaction_start advise_random_on_open allow_concurrent_memtable_write
    allow_data_in_errors allow_fallocate allow_mmap_reads allow_mmap_writes async_wal_precreate
    atomic_flush avoid_flush_during_recovery avoid_flush_during_shutdown
    avoid_unnecessary_blocking_io background_close_inactive_wals base_background_compactions
    bgerror_resume_retry_interval bytes_per_sync compaction_readahead_size
    compaction_verify_record_count create_if_missing create_missing_column_families
    daily_offpeak_time_utc db_host_id db_log_dir db_write_buffer_size delayed_write_rate
    delete_obsolete_files_period_micros dump_malloc_stats enable_pipelined_write
    enable_thread_tracking enable_write_thread_adaptive_yield enforce_single_del_contracts
    enforce_write_buffer_manager_during_recovery error_if_exists experimental_mempurge_threshold
    fail_if_options_file_error fast_sst_open flush_verify_memtable_count
    follower_catchup_retry_count follower_catchup_retry_wait_ms
    follower_refresh_catchup_period_ms info_log_level is_fd_close_on_exec keep_log_file_num
    listeners log_file_time_to_roll log_readahead_size lowest_used_cache_tier
    manifest_preallocation_size manual_wal_flush max_background_compactions
    max_background_flushes max_background_jobs max_bgerror_resume_count
    max_compaction_trigger_wakeup_seconds max_file_opening_threads max_log_file_size
    max_manifest_file_size max_manifest_space_amp_pct max_open_files max_subcompactions
    max_total_wal_size max_write_batch_group_size_bytes metadata_write_temperature
    new_table_reader_for_compaction_inputs open_files_async optimize_manifest_for_recovery
    paranoid_checks persist_stats_to_disk prefix_seek_opt_in_only random_access_max_buffer_size
    rate_limiter read_io_executor_threads reuse_manifest_on_open
    skip_checking_sst_file_sizes_on_db_open skip_log_error_on_recovery
    skip_stats_update_on_db_open statistics stats_dump_period_sec stats_history_buffer_size
    stats_persist_period_sec strict_bytes_per_sync table_cache_numshardbits two_write_queues
    unordered_write use_adaptive_mutex use_direct_io_for_compaction_reads
    use_direct_io_for_flush_and_compaction use_direct_reads use_fsync
    verify_manifest_content_on_close verify_sst_unique_id_in_manifest wal_bytes_per_sync
    wal_recovery_mode wal_write_temperature writable_file_max_buffer_size write_dbid_to_manifest
    write_identity_file write_thread_max_yield_usec write_thread_slow_yield_usec";
const OF_A_RUNNING_FAMILY: &str = "
    arena_block_size blob_cache blob_compaction_readahead_size blob_direct_write_partitions
    blob_garbage_collection_force_threshold block_protection_bytes_per_key bloom_locality
    bottommost_file_compaction_delay check_flush_compaction_key_order compaction_options_fifo
    compaction_pri default_temperature disable_auto_compactions disallow_memtable_writes
    experimental_mempurge_threshold force_consistency_checks hard_pending_compaction_bytes_limit
    ignore_max_compaction_bytes_for_input inplace_update_num_locks
    level0_file_num_compaction_trigger level0_slowdown_writes_trigger level0_stop_writes_trigger
    level_compaction_dynamic_file_size max_bytes_for_level_multiplier_additional
    max_compaction_bytes max_sequential_skip_in_iterations max_successive_merges
    max_write_buffer_number max_write_buffer_number_to_maintain
    max_write_buffer_size_to_maintain memtable memtable_avg_op_scan_flush_trigger
    memtable_batch_lookup_optimization memtable_factory memtable_huge_page_size
    memtable_insert_with_hint_prefix_extractor memtable_max_range_deletions
    memtable_op_scan_flush_trigger memtable_prefix_bloom_size_ratio
    memtable_protection_bytes_per_key memtable_veirfy_per_key_checksum_on_seek
    memtable_verify_per_key_checksum_on_seek memtable_whole_key_filtering
    min_tombstones_for_range_conversion min_write_buffer_number_to_merge paranoid_memory_checks
    periodic_compaction_seconds persist_user_defined_timestamps prepopulate_blob_cache
    read_triggered_compaction_threshold report_bg_io_stats sample_for_compression
    soft_pending_compaction_bytes_limit strict_max_successive_merges table_properties_collectors
    ttl uncache_aggressiveness verify_output_flags write_buffer_size";
const OF_TABLE_READERS: &str = "
    block_cache block_cache_compressed cache_index_and_filter_blocks
    cache_index_and_filter_blocks_with_high_priority detect_filter_construct_corruption
    fail_if_no_udi_on_open hash_index_allow_collision index_block_search_type
    initial_auto_readahead_size max_auto_readahead_size metadata_cache_options no_block_cache
    num_file_reads_for_auto_readahead pin_l0_filter_and_index_blocks_in_cache
    pin_top_level_index_and_filter prepopulate_block_cache read_amp_bytes_per_bit
    reserve_table_builder_memory reserve_table_reader_memory verify_compression";

/// How RocksDB writes an option that is off. The default of an unknown one is taken to be that.
const OFF: [&str; 8] = ["", "{}", "false", "0", "0.000000", "nullptr", "kUnknown", "kDisable"];

pub(super) fn check(section: &Section, translated: &[&str], overrides: &Overrides) -> Result<()> {
    let lists = [JUDGED, OF_A_RUNNING_DATABASE, OF_A_RUNNING_FAMILY, OF_TABLE_READERS];
    let is_known = |name: &str| {
        translated.contains(&name)
            || lists.iter().flat_map(|l| l.split_whitespace()).any(|k| k == name)
    };
    let is_off = |name: &str| OFF.contains(&section.in_c_locale(name).as_str());
    let is_obstacle = |name: &&str| !is_known(name) && !is_off(name) && !overrides.ignores(name);
    let Some(name) = section.names().find(is_obstacle) else { return Ok(()) };
    Err(Error::unsupported(format!(
        "The option {} is {}, and Dredge does not know what that means for the files. If it means \
         nothing, name it with --ignore-option. Or: {EMBED}",
        quoted(name),
        quoted(section.text(name))
    )))
}
