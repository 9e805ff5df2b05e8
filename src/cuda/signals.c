#include "cuda/signals.h"

#include "core/portable.h"

#include <pthread.h>

static const int taken[] = {SIGINT, SIGTERM, SIGXFSZ};

/* Handlers belong to the process, so this state cannot be a context's. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sigaction saved[LM_COUNT(taken)];
static int shields;

void lm_shield_signals(sigset_t *mask) {
  sigset_t held;
  sigemptyset(&held);
  for (int i = 0; i < LM_COUNT(taken); i++) sigaddset(&held, taken[i]);
  pthread_sigmask(SIG_BLOCK, &held, mask);
  pthread_mutex_lock(&lock);
  for (int i = 0; shields == 0 && i < LM_COUNT(taken); i++) sigaction(taken[i], NULL, &saved[i]);
  shields++;
  pthread_mutex_unlock(&lock);
}

void lm_restore_signals(const sigset_t *mask) {
  pthread_mutex_lock(&lock);
  shields--;
  for (int i = 0; shields == 0 && i < LM_COUNT(taken); i++) sigaction(taken[i], &saved[i], NULL);
  pthread_mutex_unlock(&lock);
  pthread_sigmask(SIG_SETMASK, mask, NULL);
}
