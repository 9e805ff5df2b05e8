// A CUDA program that leaves the linear algebra of each step to Lua. A million cells each follow
// Robertson's stiff reactions by the linearly implicit Euler method. The program's kernels and
// lumat's share one stream and the program's memory, and nothing waits until the end.
//
//   simulation simulation.lua
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <lumat.h>

constexpr int CELLS = 1 << 20, SPECIES = 3, STEPS = 400, THREADS = 256;
constexpr double STEP = 1e-3;

// Cell 0 has Robertson's own rate constants, and later ones are up to twice as fast.
__global__ void linearise(const double *states, double *matrices, double *rates) {
  int cell = blockIdx.x * THREADS + threadIdx.x;
  const double *y = states + cell * SPECIES;
  double h = STEP * (1 + double(cell) / CELLS);
  double decay[] = {0.04, -1e4 * y[2], -1e4 * y[1]}, pairing[] = {0, 6e7 * y[1], 0};
  double *matrix = matrices + cell * SPECIES * SPECIES, *rate = rates + cell * SPECIES;
  for (int j = 0; j < SPECIES; j++) { // I - h J
    matrix[j] = (j == 0) + h * decay[j];
    matrix[SPECIES + j] = (j == 1) - h * (decay[j] - pairing[j]);
    matrix[2 * SPECIES + j] = (j == 2) - h * pairing[j];
  }
  rate[0] = h * (1e4 * y[1] * y[2] - 0.04 * y[0]);
  rate[2] = h * 3e7 * y[1] * y[1];
  rate[1] = -rate[0] - rate[2];
}

__global__ void advance(double *states, const double *changes) {
  int at = blockIdx.x * THREADS + threadIdx.x;
  states[at] += changes[at];
}

__global__ void start(double *states) {
  int at = blockIdx.x * THREADS + threadIdx.x;
  states[at] = at % SPECIES == 0;
}

static void stop_if(bool failed, const char *message) {
  if (!failed) return;
  fprintf(stderr, "%s\n", message);
  exit(1);
}

static void check(cudaError_t status) {
  stop_if(status != cudaSuccess, cudaGetErrorString(status));
}

static void check(lumat_context *context, lumat_status status) {
  stop_if(status != LUMAT_OK, lumat_error(context));
}

static void free_on_card(void *memory) { cudaFree(memory); }

// One matrix or vector for each cell. lumat frees the memory when nothing uses it any more.
static lumat_value allocate_and_lend(lumat_context *context, int ndim, double **memory) {
  const int64_t shape[] = {CELLS, SPECIES, SPECIES};
  check(cudaMalloc(memory, sizeof(double) * CELLS * SPECIES * (ndim == 3 ? SPECIES : 1)));
  lumat_view view = {sizeof view, *memory, "f64", "cuda:0", ndim, 0, shape, nullptr};
  lumat_value value = {LUMAT_ARRAY, {}};
  check(context, lumat_borrow(context, &view, free_on_card, *memory, &value.as.array));
  return value;
}

int main(int count, char **words) {
  stop_if(count != 2, "usage: simulation simulation.lua");
  lumat_options options = {};
  options.size = sizeof options;
  cudaStream_t stream;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  options.stream = stream;
  lumat_context *context = lumat_open(&options);
  check(context, lumat_run_file(context, words[1]));

  double *states, *matrices, *rates;
  check(cudaMalloc(&states, sizeof(double) * CELLS * SPECIES));
  lumat_value arguments[] = {allocate_and_lend(context, 3, &matrices),
                             allocate_and_lend(context, 2, &rates)},
              waits;
  start<<<CELLS * SPECIES / THREADS, THREADS, 0, stream>>>(states);
  std::chrono::steady_clock::time_point second_step;
  for (int step = 0; step < STEPS; step++) {
    if (step == 1) second_step = std::chrono::steady_clock::now(); // the first compiles
    linearise<<<CELLS / THREADS, THREADS, 0, stream>>>(states, matrices, rates);
    check(context, lumat_call(context, "solver.step", arguments, 2, nullptr, 0));
    advance<<<CELLS * SPECIES / THREADS, THREADS, 0, stream>>>(states, rates);
  }
  check(cudaGetLastError());
  check(context, lumat_call(context, "solver.waits", nullptr, 0, &waits, 1));
  check(context, lumat_sync(context));
  std::chrono::duration<double, std::micro> spent = std::chrono::steady_clock::now() - second_step;

  double y[SPECIES];
  check(cudaMemcpy(y, states, sizeof y, cudaMemcpyDeviceToHost));
  printf("%d steps of %d cells, %.0f us each, with %.0f waits\n", STEPS, CELLS,
         spent.count() / (STEPS - 1), waits.as.number);
  printf("the first cell at t = %g: %.6f %.4e %.6f\n", STEPS * STEP, y[0], y[1], y[2]);

  for (lumat_value &argument : arguments) lumat_release(argument.as.array);
  lumat_close(context);
  check(cudaFree(states));
  check(cudaStreamDestroy(stream));
  // The exact solution has y[0] = 0.985172, and the reactions keep the sum.
  return !(fabs(y[0] - 0.985172) < 1e-4 && fabs(y[0] + y[1] + y[2] - 1) < 1e-10 &&
           waits.as.number == 0);
}
