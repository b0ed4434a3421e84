// A merge operator for operands whose meaning only their owner knows. The C API cannot make one.

#include <memory>
#include <string>

#include <rocksdb/merge_operator.h>
#include <rocksdb/utilities/object_registry.h>

namespace {

const char kName[] = "dredge.KeepOperands";

// A read merges on the thread that asks, and so does a compaction that we start.
thread_local int open_cursors = 0;

void append(std::string& all, const rocksdb::Slice& part) {
    all.append(std::to_string(part.size())).append(":").append(part.data(), part.size());
}

// It declines every partial merge, as its base class does.
class KeepOperands : public rocksdb::MergeOperator {
   public:
    const char* Name() const override { return kName; }

    bool FullMergeV2(const MergeOperationInput& in, MergeOperationOutput* out) const override {
        if (open_cursors == 0) {
            // Flushes and compactions then write the operands as they are.
            out->op_failure_scope = OpFailureScope::kMustMerge;
            return false;
        }
        // For a digest: all that the owner's operator would be given.
        out->new_value = in.existing_value == nullptr ? "none" : "base";
        if (in.existing_value != nullptr) {
            append(out->new_value, *in.existing_value);
        }
        for (const rocksdb::Slice& operand : in.operand_list) {
            append(out->new_value, operand);
        }
        return true;
    }
};

}  // namespace

extern "C" void dredge_register_keep_operands() {
    rocksdb::ObjectLibrary::Default()->AddFactory<rocksdb::MergeOperator>(
        kName,
        [](const std::string&, std::unique_ptr<rocksdb::MergeOperator>* owner, std::string*) {
            *owner = std::make_unique<KeepOperands>();
            return owner->get();
        });
}

extern "C" void dredge_count_cursor(int change) { open_cursors += change; }
