/* TF_SessionRun from C. c_session.py builds this against plait and against TensorFlow.
 *
 * Usage: c_session tiny|long RUNS THREADS. Prints the microseconds that a run takes, a checksum,
 * and the growth of resident memory in KiB, all after a warm-up.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "tensorflow/c/c_api.h"

#define MOST_THREADS 64

static TF_Status* status;
static TF_Graph* graph;
static TF_Session* session;
static TF_Output fed, total;
static int64_t side;
static int rank;

typedef struct {
  pthread_t thread;
  long runs;
  float result;
} Worker;

static void check(TF_Status* checked) {
  if (TF_GetCode(checked) == TF_OK) return;
  fprintf(stderr, "%s\n", TF_Message(checked));
  exit(1);
}

static TF_OperationDescription* start(const char* op) {
  static int count;
  char name[16];
  snprintf(name, sizeof name, "node%d", count++);
  return TF_NewOperation(graph, op, name);
}

static TF_Output finish(TF_OperationDescription* description) {
  TF_Output output = {TF_FinishOperation(description, status), 0};
  check(status);
  return output;
}

static TF_Output apply(const char* op, int count, const TF_Output* inputs) {
  TF_OperationDescription* description = start(op);
  for (int index = 0; index < count; index++) TF_AddInput(description, inputs[index]);
  return finish(description);
}

static TF_Output constant(TF_Tensor* value) {
  TF_OperationDescription* description = start("Const");
  TF_SetAttrType(description, "dtype", TF_TensorType(value));
  TF_SetAttrTensor(description, "value", value, status);
  TF_DeleteTensor(value);
  return finish(description);
}

static TF_Output source(const char* op) {
  TF_OperationDescription* description = start(op);
  TF_SetAttrType(description, "dtype", TF_FLOAT);
  TF_SetAttrShape(description, "shape", (int64_t[]){side, side}, rank);
  return finish(description);
}

static TF_Tensor* ramp(float scale) {
  size_t count = rank == 1 ? side : side * side;
  TF_Tensor* tensor = TF_AllocateTensor(TF_FLOAT, (int64_t[]){side, side}, rank, 4 * count);
  float* data = TF_TensorData(tensor);
  for (size_t index = 0; index < count; index++) data[index] = scale * (1 + index % 7);
  return tensor;
}

/* Tiny: sum(x * c + c) on 8 floats. Long: 400 small layers that read one variable. */
static void build(int is_long) {
  side = is_long ? 32 : 8, rank = is_long ? 2 : 1;
  fed = source("Placeholder");
  TF_Output value = fed, weights = constant(ramp(0.01f));
  if (is_long) {
    TF_Output variable = source("VariableV2");
    const TF_Operation* assign = apply("Assign", 2, (TF_Output[]){variable, weights}).oper;
    TF_SessionRun(session, NULL, NULL, NULL, 0, NULL, NULL, 0, &assign, 1, NULL, status);
    check(status);
    for (int layer = 0; layer < 400; layer++) {
      value = apply("MatMul", 2, (TF_Output[]){value, variable});
      value = apply("Tanh", 1, &value);
    }
  } else {
    value = apply("Mul", 2, (TF_Output[]){value, weights});
    value = apply("Add", 2, (TF_Output[]){value, weights});
  }
  TF_Tensor* axes = TF_AllocateTensor(TF_INT32, &(int64_t){rank}, 1, 4 * rank);
  memcpy(TF_TensorData(axes), (int32_t[]){0, 1}, 4 * rank);
  total = apply("Sum", 2, (TF_Output[]){value, constant(axes)});
}

static void* work(void* argument) {
  Worker* worker = argument;
  TF_Status* own = TF_NewStatus();
  TF_Tensor *value = ramp(0.5f), *result;
  for (long run = 0; run < worker->runs; run++) {
    TF_SessionRun(session, NULL, &fed, &value, 1, &total, &result, 1, NULL, 0, NULL, own);
    check(own);
    worker->result = *(float*)TF_TensorData(result);
    TF_DeleteTensor(result);
  }
  TF_DeleteTensor(value);
  TF_DeleteStatus(own);
  return NULL;
}

static float run_all(long runs, int threads) {
  Worker workers[MOST_THREADS];
  for (int index = 0; index < threads; index++) {
    workers[index].runs = (runs + index) / threads;
    pthread_create(&workers[index].thread, NULL, work, &workers[index]);
  }
  for (int index = 0; index < threads; index++) pthread_join(workers[index].thread, NULL);
  return workers[threads - 1].result;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e6 + time.tv_nsec / 1e3;
}

static long resident_kib(void) {
  long pages = 0;
  FILE* file = fopen("/proc/self/statm", "r");
  if (file && fscanf(file, "%*s %ld", &pages) != 1) pages = 0;
  if (file) fclose(file);
  return pages * (sysconf(_SC_PAGESIZE) / 1024);
}

int main(int count, char** arguments) {
  long runs = count == 4 ? atol(arguments[2]) : 0;
  int threads = count == 4 ? atoi(arguments[3]) : 0;
  if (runs < 1 || threads < 1 || threads > MOST_THREADS) {
    fprintf(stderr, "Usage: %s tiny|long RUNS THREADS (1 to %d)\n", arguments[0], MOST_THREADS);
    return 2;
  }
  status = TF_NewStatus();
  graph = TF_NewGraph();
  session = TF_NewSession(graph, TF_NewSessionOptions(), status);
  check(status);
  build(!strcmp(arguments[1], "long"));
  run_all(runs < 20000 ? runs / 10 + threads : 2000, threads);
  long memory = resident_kib();
  double began = now();
  float result = run_all(runs, threads);
  double each = (now() - began) / runs;
  printf("%.3f %.9g %ld\n", each, result, resident_kib() - memory);
  TF_DeleteSession(session, status);
}
