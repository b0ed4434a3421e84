// The two parts of an SST file that need RocksDB's own hashes: its filter and its unique id.

#include <cstring>
#include <memory>
#include <string>

#include <rocksdb/convenience.h>
#include <table/block_based/filter_policy_internal.h>
#include <table/unique_id_impl.h>

using rocksdb::Slice;

struct Filter {
    // The builder refers to the policy in these, so it is declared after them.
    rocksdb::BlockBasedTableOptions options;
    std::unique_ptr<rocksdb::FilterBitsBuilder> builder;
    std::unique_ptr<const char[]> finished;
};

extern "C" {

// Null if RocksDB does not know the policy.
Filter* dredge_filter_new(const char* policy, size_t length, uint32_t format_version, int level,
                          bool optimize_for_memory) noexcept {
    auto filter = std::make_unique<Filter>();
    rocksdb::BlockBasedTableOptions& options = filter->options;
    options.format_version = format_version;
    options.optimize_filters_for_memory = optimize_for_memory;
    rocksdb::ConfigOptions strict;
    strict.ignore_unsupported_options = false;
    const std::string name(policy, length);
    if (!rocksdb::FilterPolicy::CreateFromString(strict, name, &options.filter_policy).ok() ||
        options.filter_policy == nullptr) {
        return nullptr;
    }
    rocksdb::FilterBuildingContext context(options);
    context.level_at_creation = level;
    context.reason = rocksdb::TableFileCreationReason::kCompaction;
    filter->builder.reset(options.filter_policy->GetBuilderWithContext(context));
    return filter.release();
}

void dredge_filter_free(Filter* filter) noexcept { delete filter; }

const char* dredge_filter_name(const Filter* filter) noexcept {
    return filter->options.filter_policy->Name();
}

// False with less than half a bit for each key. The calls below need it to be true.
bool dredge_filter_builds(const Filter* filter) noexcept { return filter->builder != nullptr; }

void dredge_filter_add(Filter* filter, const char* key, size_t length) noexcept {
    filter->builder->AddKey(Slice(key, length));
}

void dredge_filter_add_with_prefix(Filter* filter, const char* key, size_t length,
                                   const char* prefix, size_t prefix_length) noexcept {
    filter->builder->AddKeyAndAlt(Slice(key, length), Slice(prefix, prefix_length));
}

size_t dredge_filter_count(Filter* filter) noexcept {
    return filter->builder->EstimateEntriesAdded();
}

size_t dredge_filter_keys_fitting(Filter* filter, size_t bytes) noexcept {
    return filter->builder->ApproximateNumEntries(bytes);
}

// The bytes last until the next call.
const char* dredge_filter_finish(Filter* filter, size_t* length) noexcept {
    const Slice bits = filter->builder->Finish(&filter->finished);
    *length = bits.size();
    return bits.data();
}

bool dredge_unique_id(const char* database, size_t database_length, const char* session,
                      size_t session_length, uint64_t file_number, char id[16]) noexcept {
    rocksdb::UniqueId64x2 words{};
    const rocksdb::Status status = rocksdb::GetSstInternalUniqueId(
        std::string(database, database_length), std::string(session, session_length), file_number,
        &words);
    std::memcpy(id, rocksdb::EncodeUniqueIdBytes(&words).data(), 16);
    return status.ok();
}
}
