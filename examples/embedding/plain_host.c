/* A C program that hands its own arrays to a Lua function: it fits a parabola through each of
 * many triples of points. */
#include <lumat.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { CURVES = 10000, POINTS = 3 };

/* Runs on a GPU if there is one, and writes the answer into the host's memory. */
static const char script[] = "local lm = require 'lumat'\n"
                             "function fit(x, y, coefficients)\n"
                             "  local device = lm.device()\n"
                             "  local powers = x:to(device):unsqueeze(3) ^ lm.array {0, 1, 2}\n"
                             "  coefficients:assign(powers:solve(y:to(device)):to 'cpu')\n"
                             "  return device\n"
                             "end";

static double x[CURVES][POINTS], y[CURVES][POINTS], coefficients[CURVES][POINTS];

static void check(lumat_context *context, lumat_status status) {
  if (status == LUMAT_OK) return;
  fprintf(stderr, "%s\n", lumat_error(context));
  exit(1);
}

/* The memory is static, so it needs no release callback. */
static lumat_value lend(lumat_context *context, void *data, int read_only) {
  const int64_t shape[] = {CURVES, POINTS};
  lumat_view view = {.size = sizeof view,
                     .data = data,
                     .dtype = "f64",
                     .ndim = 2,
                     .shape = shape,
                     .read_only = read_only};
  lumat_value value = {.type = LUMAT_ARRAY};
  check(context, lumat_borrow(context, &view, NULL, NULL, &value.as.array));
  return value;
}

int main(void) {
  /* Curve i is 1 + 2x + i x^2. */
  for (int i = 0; i < CURVES; i++)
    for (int j = 0; j < POINTS; j++) {
      x[i][j] = j + (double)i / CURVES;
      y[i][j] = 1 + 2 * x[i][j] + i * x[i][j] * x[i][j];
    }

  lumat_context *context = lumat_open(NULL);
  check(context, lumat_run_string(context, script));
  lumat_value arguments[] = {lend(context, x, 1), lend(context, y, 1),
                             lend(context, coefficients, 0)};
  lumat_value device;
  check(context, lumat_call(context, "fit", arguments, 3, &device, 1));

  double worst = 0;
  for (int i = 0; i < CURVES; i++) worst = fmax(worst, fabs(coefficients[i][2] - i));
  printf("%d parabolas on %s, worst error %.1e\n", CURVES, device.as.string.chars, worst);

  /* Two equal points leave a curve open. The error names it, and the context stays usable. */
  x[41][1] = x[41][0];
  lumat_status status = lumat_call(context, "fit", arguments, 3, NULL, 0);
  if (status == LUMAT_ERROR_DATA) printf("with a repeated point: %s\n", lumat_error(context));

  for (int i = 0; i < 3; i++) lumat_release(arguments[i].as.array);
  lumat_close(context);
  return !(worst < 1e-8 && status == LUMAT_ERROR_DATA);
}
