// The C API shows only the default column of a wide-column row, and gives no sign of the others.

#include <cstdint>

#include <rocksdb/iterator.h>

// As RocksDB's db/c.cc defines it.
struct rocksdb_iterator_t {
    rocksdb::Iterator* rep;
};

extern "C" bool dredge_has_wide_columns(const rocksdb_iterator_t* iterator) {
    const rocksdb::WideColumns& columns = iterator->rep->columns();
    return columns.size() != 1 || !columns.front().name().empty();
}
