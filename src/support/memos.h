// One object of each type that is asked for, made on first use. It lets a higher layer keep its tables with an object
// of a lower one, which need not know them.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>

namespace unheap {

// Threads may share it. While one thread makes an object, others that want the same one wait.
class Memos {
public:
    template <typename State, typename... Arguments>
    State& get(Arguments&... arguments) {
        static const size_t number = next_number();
        Slot& slot = slots_.at(number);
        if (void* ready = slot.ready.load(std::memory_order_acquire)) return *static_cast<State*>(ready);
        const std::scoped_lock guard(slot.lock);
        if (!slot.owned) slot.owned = std::make_shared<State>(arguments...);
        slot.ready.store(slot.owned.get(), std::memory_order_release);
        return *static_cast<State*>(slot.owned.get());
    }

private:
    static constexpr size_t max_types = 64;

    struct Slot {
        std::atomic<void*> ready = nullptr;
        std::mutex lock;
        std::shared_ptr<void> owned;
    };

    static size_t next_number() {
        static std::atomic<size_t> count = 0;
        return count++;
    }

    std::array<Slot, max_types> slots_;
};

}  // namespace unheap
