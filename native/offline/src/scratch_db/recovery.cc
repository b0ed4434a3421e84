// After a full disk, RocksDB tries to recover on a thread of its own. If the database is closed in
// that moment, the close never returns. A scratch DB is thrown away, so it needs no recovery.

#include <memory>
#include <string>

#include <rocksdb/listener.h>
#include <rocksdb/utilities/object_registry.h>

namespace {

const char kName[] = "dredge.NoRecovery";

class NoRecovery : public rocksdb::EventListener {
   public:
    const char* Name() const override { return kName; }

    void OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason, rocksdb::Status,
                              bool* recovers) override {
        *recovers = false;
    }
};

}  // namespace

extern "C" void dredge_register_no_recovery() {
    rocksdb::ObjectLibrary::Default()->AddFactory<rocksdb::EventListener>(
        kName,
        [](const std::string&, std::unique_ptr<rocksdb::EventListener>* owner, std::string*) {
            *owner = std::make_unique<NoRecovery>();
            return owner->get();
        });
}
