/* Contexts side by side, in great numbers, and interrupted. */
#include "host.h"

#include <dirent.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

#define SOLVE                                                                                      \
  "local A, x = lm.make_diagonally_dominant(lm.random{50, 4, 4}), lm.random{50, 4}\n"              \
  "assert(lm.allclose(A:solve(A:matvec(x)), x))"

static void *solve_in_new_contexts(void *device) {
  for (int round = 0; round < 5; round++) {
    lumat_context *context = open_with((lumat_options){.device = device});
    for (int step = 0; step < 50; step++) RUN(context, SOLVE);
    lumat_close(context);
  }
  return NULL;
}

static void check_two_contexts(void) {
  pthread_t threads[2];
  for (int i = 0; i < 2; i++)
    CHECK(!pthread_create(&threads[i], NULL, solve_in_new_contexts, NULL));
  for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
}

enum { HANDLES = 500 };

static void *release_all(void *handles) {
  for (int i = 0; i < HANDLES; i++) lumat_release(((lumat_array **)handles)[i]);
  return NULL;
}

static void check_release_on_another_thread(void) {
  lumat_context *context = open_with((lumat_options){0});
  lumat_array *handles[HANDLES];
  for (int i = 0; i < HANDLES; i++) handles[i] = CALL(context, "lumat.eye", NUMBER(4)).as.array;
  SUCCEEDS(context, lumat_collect(context));
  pthread_t thread;
  CHECK(!pthread_create(&thread, NULL, release_all, handles));
  for (int step = 0; step < 5; step++) RUN(context, SOLVE);
  lumat_close(context);
  pthread_join(thread, NULL);
}

typedef struct usage {
  long heap_bytes, mapped_pages, files;
} usage;

/* LuaJIT maps its heap itself, where malloc's count and LeakSanitizer do not look. */
static usage measure(void) {
  usage used = {(long)mallinfo2().uordblks};
  char text[64] = "";
  FILE *statm = fopen("/proc/self/statm", "r");
  CHECK(statm && fgets(text, sizeof text, statm));
  fclose(statm);
  used.mapped_pages = strtol(text, NULL, 10);
  DIR *files = opendir("/proc/self/fd");
  CHECK(files);
  while (readdir(files)) used.files++;
  closedir(files);
  return used;
}

static usage growth_over(int contexts, const char *device) {
  usage before = measure();
  for (int i = 0; i < contexts; i++) {
    lumat_context *context =
        open_with((lumat_options){.device = device, .heap_limit = i % 2 ? 1 << 30 : 0});
    RUN(context, "kept = lm.ones{3} assert(kept:sum() == 3)");
    FAILS(context, lumat_run_string(context, "error 'left behind'"), SCRIPT, "left behind");
    lumat_close(context);
  }
  usage after = measure();
  return (usage){after.heap_bytes - before.heap_bytes, after.mapped_pages - before.mapped_pages,
                 after.files - before.files};
}

/* Of malloc. Half of the contexts have a heap limit, and they alone might leak. */
enum { LEAST_BLOCK = 32 };

static bool is_flat(usage growth, long contexts) {
  printf("%+ld bytes, %+ld pages, %+ld files\n", growth.heap_bytes, growth.mapped_pages,
         growth.files);
#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
  (void)contexts;
  return growth.files <= 0; /* they hold freed memory back */
#else
  return growth.heap_bytes < LEAST_BLOCK / 2 * contexts && growth.mapped_pages <= 0 &&
         growth.files <= 0;
#endif
}

/* A leak grows in every phase. Caches, such as those of malloc and CUDA's driver, grow in steps
 * that become rare, so they leave some phase with less than the least leak. */
static void check_no_leak(const char *device, int contexts) {
  enum { MOST_PHASES = 50 };
  int phase = 0;
  while (!is_flat(growth_over(contexts, device), contexts)) CHECK(++phase < MOST_PHASES);
}

static void check_no_leaks(void) {
  check_no_leak("cpu", 1000);
  /* This one keeps a card's primary context, which takes long to make. */
  lumat_context *anchor = open_with((lumat_options){0});
  if (evaluate(anchor, "lm.device() ~= 'cpu'").as.boolean) check_no_leak(NULL, 20);
  lumat_close(anchor);
}

static void *interrupt_soon(void *context) {
  usleep(30000);
  lumat_interrupt(context);
  return NULL;
}

static void check_interrupted(lumat_context *context, const char *code) {
  pthread_t thread;
  CHECK(!pthread_create(&thread, NULL, interrupt_soon, context));
  FAILS(context, lumat_run_string(context, code), INTERRUPTED, "interrupted");
  pthread_join(thread, NULL);
  RUN(context, "assert(x:sum() == 3 and not lm.is_recording())");
}

static lumat_context *_Atomic alarmed;

static void on_alarm(int signal_number) {
  (void)signal_number;
  lumat_interrupt(alarmed); // NOLINT(bugprone-signal-handler): lumat.h allows it
}

static void check_interrupts(uint64_t flags) {
  lumat_context *context = open_with((lumat_options){.flags = flags});
  RUN(context, "x = lm.ones{3}; function forever() while true do lm.abs(x) end end");
  check_interrupted(context, "forever()");
  check_interrupted(context, "lm.pointer_mode('device', forever)");
  check_interrupted(context, "pcall(forever) pcall(forever)");
  check_interrupted(context, "lm.loop(function() return lm.gt(x:sum(), 0) end, {max = 2^50})");
  if (flags) {
    check_interrupted(context, "while true do end");
    check_interrupted(context, "while true do pcall(function() while true do end end) end");
    check_interrupted(context, "coroutine.wrap(function() while true do end end)()");
    check_interrupted(context, "lm.record(function() while true do end end)");
  }
  lumat_interrupt(context);
  FAILS(context, lumat_run_string(context, "x = nil"), INTERRUPTED, "interrupted");
  lumat_interrupt(context);
  FAILS(context, lumat_sync(context), INTERRUPTED, "interrupted");

  alarmed = context;
  signal(SIGALRM, on_alarm);
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 30000}, NULL);
  FAILS(context, lumat_run_string(context, "forever()"), INTERRUPTED, "interrupted");
  RUN(context, "assert(x:sum() == 3)");
  lumat_close(context);
}

static void *interrupt_now(void *context) {
  lumat_interrupt(context);
  return NULL;
}

/* The wait may take the interrupt while the other thread is still inside lumat_interrupt. */
static void check_interrupts_come_once(void) {
  lumat_context *context = open_with((lumat_options){.device = "cpu"});
  RUN(context, "x = lm.ones{3}");
  for (int round = 0; round < 3000; round++) {
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, interrupt_now, context));
    for (int waits = 1; lumat_sync(context) == LUMAT_OK; waits++)
      if (waits % 1000 == 0) sched_yield();
    pthread_join(thread, NULL);
    CHECK(lumat_sync(context) == LUMAT_OK);
  }
  RUN(context, "local n = lm.zeros{} lm.loop(function() n:assign(n + 1) return lm.lt(n, 5) end)"
               "assert(n:sum() == 5)");
  lumat_close(context);
}

int main(void) {
  check_two_contexts();
  check_release_on_another_thread();
  check_interrupts(0);
  check_interrupts(LUMAT_INTERRUPTIBLE);
  check_interrupts_come_once();
  check_no_leaks();
  return 0;
}
