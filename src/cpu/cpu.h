/* The backend on OpenBLAS, LAPACKE and OpenMP. Its commands end before `run` returns. */
#pragma once

#include "core/backend.h"

extern const lm_backend lm_cpu_backend;

#define LM_CPU_EXECUTOR(KIND, name) extern const lm_executor lm_cpu_##name;
LM_COMMANDS(LM_CPU_EXECUTOR)
#undef LM_CPU_EXECUTOR

/* Compiles a function for each vector width and picks one when the library loads. An OpenMP region
 * belongs outside such a function. */
#if defined(__x86_64__) && !defined(__clang__) && __GNUC__ >= 12 &&                                \
    !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define LM_VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define LM_VECTORISED
#endif

/* How many threads are worth waking for about this many simple operations: one or all. OpenMP ends
 * the threads that a smaller team leaves out, and starting them again takes up to milliseconds. */
int lm_cpu_threads(double operations);

lm_status lm_cpu_replay(const lm_recording *recording);
