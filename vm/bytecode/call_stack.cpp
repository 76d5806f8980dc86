#include "vm/bytecode/call_stack.h"

#include <sys/uio.h>
#include <unistd.h>

#include "vm/bytecode/bytecode.h"
#include "vm/layout/zend.h"
#include "vm/state/thread.h"

namespace tj::vm {
namespace {

// Built-ins call built-ins, and generators and fibers have frames without a function.
constexpr int kMostFramesSkipped = 8;

bool is_declared_closure(const Function& function) {
  return (function.common.fn_flags & (ZEND_ACC_CLOSURE | ZEND_ACC_FAKE_CLOSURE)) == ZEND_ACC_CLOSURE;
}

// A signal can come while the current frame's function is being freed, as at the end of an include. So the kernel
// does the reading, and a stale pointer loses a sample rather than the process.
class SafeReader {
 public:
  bool copy(void* to, const void* from, size_t bytes) const {
    const iovec local{to, bytes};
    const iovec remote{const_cast<void*>(from), bytes};
    return process_vm_readv(process_, &local, 1, &remote, 1, 0) == static_cast<ssize_t>(bytes);
  }
  template <typename Item>
  bool copy(Item& to, const Item* from) const {
    return copy(&to, from, sizeof(Item));
  }

 private:
  pid_t process_ = getpid();
};

// Allocates nothing.
class Text {
 public:
  explicit Text(SampleTexts::Buffer& bytes) : bytes_(bytes) {}

  std::string_view view() const { return {bytes_.data(), size_}; }
  bool append(std::string_view text) {
    size_ += text.copy(bytes_.data() + size_, bytes_.size() - size_);
    return true;
  }
  // An anonymous class's name ends at its NUL.
  bool append(const SafeReader& reader, const String* address) {
    String string;
    if (!reader.copy(string, address) || GC_TYPE(&string) != IS_STRING || string.len > bytes_.size() - size_ ||
        !reader.copy(bytes_.data() + size_, address->val, string.len)) {
      return false;
    }
    size_ += strnlen(bytes_.data() + size_, string.len);
    return true;
  }

 private:
  SampleTexts::Buffer& bytes_;
  size_t size_ = 0;
};

bool read_name(const SafeReader& reader, const Function& function, Text& name) {
  if (function.common.function_name == nullptr) return name.append("{main}");
  if (is_declared_closure(function)) return name.append("{closure}");
  if (const Class* scope = function.common.scope) {
    String* class_name = nullptr;
    if (!reader.copy(&class_name, &scope->name, sizeof(void*)) || !name.append(reader, class_name)) return false;
    name.append("::");
  }
  return name.append(reader, function.common.function_name);
}

bool is_opline_of(const zend_op_array& code, uintptr_t address) {
  const uintptr_t offset = address - reinterpret_cast<uintptr_t>(code.opcodes);
  return offset < code.last * sizeof(Opline) && offset % sizeof(Opline) == 0;
}

}  // namespace

FunctionName name_of(const Function* function) {
  const auto& common = function->common;
  std::string name = common.function_name == nullptr  ? "{main}"
                     : is_declared_closure(*function) ? "{closure}"
                     : common.scope == nullptr
                         ? ZSTR_VAL(common.function_name)
                         : std::string(ZSTR_VAL(common.scope->name)) + "::" + ZSTR_VAL(common.function_name);
  if (!ZEND_USER_CODE(function->type)) return {name, {}, 0};
  return {name, view(function->op_array.filename), function->op_array.line_start};
}

uint64_t name_hash(const Function* function) {
  uint64_t hash = 0;
  const auto mix = [&](uint64_t part) { hash = (hash + part) * 0x9e3779b97f4a7c15U; };
  if (function->common.function_name != nullptr) mix(hash_of(function->common.function_name));
  if (function->common.scope != nullptr) mix(hash_of(function->common.scope->name));
  if (ZEND_USER_CODE(function->type)) mix(hash_of(function->op_array.filename) + function->op_array.line_start);
  return hash;
}

bool is_script_forking() {
  const Frame* frame = EG(current_execute_data);
  if (frame == nullptr || frame->func == nullptr || frame->func->type != ZEND_INTERNAL_FUNCTION) return false;
  return frame->func->common.function_name != nullptr && view(frame->func->common.function_name) == "pcntl_fork";
}

std::optional<SampledFrame> sample_frame(uintptr_t opline, const Frame* innermost) {
  SampleTexts& texts = thread().sample_texts;
  Text name(texts.function);
  Text file(texts.file);
  Text builtin(texts.builtin);
  const SafeReader reader;
  Frame frame;
  frame.prev_execute_data = innermost != nullptr ? const_cast<Frame*>(innermost) : EG(current_execute_data);
  for (int skipped = 0; skipped < kMostFramesSkipped && reader.copy(frame, frame.prev_execute_data); ++skipped) {
    if (frame.func == nullptr) continue;
    Function function;
    if (!reader.copy(&function, frame.func, sizeof function.common)) break;
    if (function.type == ZEND_INTERNAL_FUNCTION) {
      if (builtin.view().empty() && function.common.function_name != nullptr && !read_name(reader, function, builtin))
        break;
      continue;
    }
    const zend_op_array& code = function.op_array;
    if (!reader.copy(function.op_array, &frame.func->op_array)) break;
    const Opline* address = is_opline_of(code, opline) ? reinterpret_cast<const Opline*>(opline) : frame.opline;
    if (!is_opline_of(code, reinterpret_cast<uintptr_t>(address))) address = code.opcodes;
    Opline first, current;
    if (!reader.copy(first, code.opcodes) || !reader.copy(current, address) || !read_name(reader, function, name) ||
        !file.append(reader, code.filename)) {
      break;
    }
    return SampledFrame{name.view(),
                        file.view(),
                        first.lineno,
                        current.lineno,
                        Opcode{current.opcode},
                        builtin.view(),
                        frame.prev_execute_data};
  }
  return std::nullopt;
}

Landmarks landmarks() {
  return {reinterpret_cast<const void*>(execute_ex), reinterpret_cast<const void*>(zend_get_halt_op()->handler),
          reinterpret_cast<const void*>(zend_array_dup), reinterpret_cast<const void*>(zend_gc_collect_cycles)};
}

}  // namespace tj::vm
