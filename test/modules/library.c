/* Calls the library that library.test.js builds, and prints what it finds. It is also valid C++. */
#include <math.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#include "demo.h"

int main(void) {
  enum { N = 100003 };
  float *x = (float *)malloc(N * sizeof *x), *y = (float *)calloc(N, sizeof *y);
  for (int i = 0; i < N; i++) x[i] = i % 16;
  int status = demo_saxpy(2, x, N, y, N), wrong = 0;
  status |= demo_saxpy(0.5, y, N, y, N);
  for (int i = 0; i < N; i++) wrong += y[i] != 3 * x[i];
  printf("saxpy %d, %d wrong\n", status, wrong);

  status = demo_saxpy(1, x, 40, y, 39);
  printf("%d %s\n", status == DEMO_FAULT, demo_error());
  printf("%d %d %d\n", demo_saxpy(1, y + 1, 8, y, 8) == DEMO_BAD_ARGUMENTS, demo_saxpy(1, x, -1, y, 1) == DEMO_BAD_ARGUMENTS,
         demo_saxpy(1, NULL, 1, y, 1) == DEMO_BAD_ARGUMENTS);

  demo_set_threads(1);
  demo_gather_result result;
  status = demo_gather(0.375, true, x, 1000, &result);
  printf("gather %d %g %g\n", status, result.sum, result.at_x);
  status = demo_gather(-2, false, NULL, 0, NULL);
  printf("%d %s\n", status, demo_error());

  demo_Particle particles[37] = {{{0, 0, 0}, 0, 0}};
  for (int i = 0; i < 37; i++) particles[i].mass = 2;
  status = demo_push(particles, 37, 2, 4, 6);
  printf("push %d %g %u %d\n", status, particles[36].pos[2], particles[36].hits,
         sizeof(demo_Particle) == DEMO_PARTICLE_BYTES && offsetof(demo_Particle, hits) == DEMO_PARTICLE_HITS_OFFSET);

  void *root = calloc(1, DEMO_PLATE_BYTES);
  *(float *)((char *)root + DEMO_PLATE_TIME_OFFSET) = 100;
  status = demo_warm(root), wrong = 0;
  for (int i = 0; i < DEMO_PLATE_HEAT_EXTENT0; i++)
    for (int j = 0; j < DEMO_PLATE_HEAT_EXTENT1; j++) wrong += *demo_plate_heat_at(root, i, j) != 100 * i + j;
  printf("warm %d, %d wrong, stress at %d\n", status, wrong, DEMO_PLATE_STRESS_OFFSET);

  const double pairs[][2] = {{7, 3}, {-7.5, 33}, {-2147483649.0, -1}, {1e20, 0.5}, {2.5, NAN}};
  for (int n = 0; n < 5; n++) {
    double out[16];
    demo_int(pairs[n][0], pairs[n][1], out, 16);
    for (int i = 0; i < 16; i++) printf("%.17g ", out[i]);
    puts("");
  }
  free(x), free(y), free(root);
  return 0;
}
