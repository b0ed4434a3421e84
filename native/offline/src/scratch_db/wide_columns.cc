// The C API shows only the default column of a wide-column row, and gives no sign of the others.

#include <cstring>
#include <string>

#include <rocksdb/iterator.h>
#include <rocksdb/sst_file_reader.h>

// As RocksDB's db/c.cc defines them.
struct rocksdb_iterator_t {
    rocksdb::Iterator* rep;
};
struct rocksdb_options_t {
    rocksdb::Options rep;
};

// Null for a plain row. Otherwise all its names and values, until this thread's next call.
extern "C" const char* dredge_wide_columns(const rocksdb_iterator_t* iterator, size_t* length) {
    const rocksdb::WideColumns& columns = iterator->rep->columns();
    if (columns.size() == 1 && columns.front().name().empty()) {
        return nullptr;
    }
    thread_local std::string all;
    all.clear();
    for (const rocksdb::WideColumn& column : columns) {
        for (const rocksdb::Slice& part : {column.name(), column.value()}) {
            all.append(std::to_string(part.size())).append(":").append(part.data(), part.size());
        }
    }
    *length = all.size();
    return all.data();
}

// Reads the entries' types, since a row that is overwritten, or has only the default column, looks
// plain to a cursor. Sets `error` as the C API does.
extern "C" bool dredge_has_wide_entry(const rocksdb_options_t* options, const char* path,
                                      char** error) {
    const char kWideColumnEntity = 0x16;
    const size_t kTypeAndSeqnoBytes = 8;
    rocksdb::SstFileReader reader(options->rep);
    rocksdb::Status status = reader.Open(path);
    if (status.ok()) {
        auto entry = reader.NewTableIterator();
        for (entry->SeekToFirst(); entry->Valid(); entry->Next()) {
            if (entry->key()[entry->key().size() - kTypeAndSeqnoBytes] == kWideColumnEntity) {
                return true;
            }
        }
        status = entry->status();
    }
    if (!status.ok()) {
        *error = strdup(status.ToString().c_str());
    }
    return false;
}
