#pragma once

/// Compiles a hot function, with all that it calls inlined, once per instruction set; the loader
/// picks the best for the CPU. The binary still runs on any x86-64.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__)
#define HTEFLOW_DISPATCH \
  [[gnu::flatten, gnu::target_clones("default", "arch=x86-64-v3", "arch=x86-64-v4")]]
#else
#define HTEFLOW_DISPATCH
#endif
