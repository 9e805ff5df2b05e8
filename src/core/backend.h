/* The table of functions that makes a backend. */
#pragma once

#include "core/command.h"

typedef struct lm_text lm_text;

typedef struct lm_executor {
  /* Compiles, chooses a method, fills `plan` and sets `workspace_bytes`. It reads no array data
   * and queues nothing. May be NULL. */
  lm_status (*prepare)(lm_command *command);
  /* Queues the work, with no allocation and no wait. It may be called many times. */
  lm_status (*run)(const lm_command *command);
} lm_executor;

struct lm_backend {
  /* The size of the backend's own device struct, which starts with an lm_device. */
  size_t device_size;
  /* How many cards the process can see, with none opened. NULL for the CPU. */
  int (*count_cards)(lm_context *context);
  /* Fills a zeroed device whose context, name and index are set. A dry device is named after its
   * architecture and has the index -1. `close` follows even if this fails. */
  lm_status (*open)(lm_device *device);
  void (*close)(lm_device *device);
  /* A card's UUID, which is the same in every process. */
  lm_status (*identify)(lm_device *device, int64_t uuid[2]);
  /* Appends "key\tvalue\n" lines about the hardware and the libraries. */
  void (*describe)(lm_device *device, lm_text *text);

  /* Memory in stream order. `allocate` fails with LM_ERROR_MEMORY when it has none, and `trim`
   * hands idle memory back to the system. */
  lm_status (*allocate)(lm_device *device, size_t bytes, void **block);
  void (*deallocate)(lm_device *device, void *block);
  void (*trim)(lm_device *device);

  /* Copies in stream order. An upload's source may change once it returns; a download's target is
   * ready after `synchronize`. */
  lm_status (*upload)(lm_device *device, void *target, const void *source, size_t bytes);
  lm_status (*download)(lm_device *device, void *target, const void *source, size_t bytes);
  lm_status (*synchronize)(lm_device *device);
  /* Returns once the queued work has run. The driver need not have seen that, so downloads and
   * freed memory still need `synchronize`. */
  lm_status (*catch_up)(lm_device *device);

  /* Sharing memory and streams with a host program; all NULL if the device is the host's own.
   * `locate` tells whether the device, and the host, can reach an address. */
  void (*locate)(lm_device *device, const void *address, bool *for_device, bool *for_host);
  /* Makes later work on one stream wait for the work that is on another now. */
  lm_status (*order)(lm_device *device, void *earlier, void *later);
  /* A place in a stream, or NULL if nothing is left to wait for. `passed` frees it once it returns
   * true, which it always does with `wait`. Both may run on any thread, and set no message. */
  void *(*mark)(lm_device *device, void *stream);
  bool (*passed)(lm_device *device, void *mark, bool wait);
  const struct lm_ferry *ferry;

  /* A finished recording with at least one command. `capture` sets its `graph`, which `discard`
   * frees; a backend that needs none has neither. `replay` queues the whole of it. */
  lm_status (*capture)(lm_recording *recording);
  void (*discard)(lm_recording *recording);
  lm_status (*replay)(const lm_recording *recording);

  /* Bracket every `prepare` and `run`, so that the host's current device is restored. */
  lm_status (*enter)(lm_device *device);
  void (*leave)(lm_device *device);
  const lm_executor *executors[LM_COMMAND_KINDS];
};
