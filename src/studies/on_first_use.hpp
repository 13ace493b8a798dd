#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <utility>

namespace hteflow::studies {

/// A function's value, computed at the first use by any thread.
template <class T>
class OnFirstUse {
 public:
  explicit OnFirstUse(std::function<T()> make) : make_(std::move(make)) {}

  const T& operator*() const {
    const std::scoped_lock lock(mutex_);
    if (!value_) value_ = make_();
    return *value_;
  }
  const T* operator->() const { return &**this; }

 private:
  std::function<T()> make_;
  mutable std::mutex mutex_;
  mutable std::optional<T> value_;
};

}  // namespace hteflow::studies
