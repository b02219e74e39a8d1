/* Threads share a session from its first run on, while they add operations to its graph. */
#include <pthread.h>

#include "running.h"

#define THREADS 4
#define RUNS 500

static TF_Graph* graph;
static TF_Session* session;
static TF_Output x, scaled, counter;
static const TF_Operation* count_up;
static pthread_barrier_t barrier;

static int is_right(TF_Status* own, TF_Output output, int64_t size, float value, float expected) {
  TF_Tensor *fed = TF_AllocateTensor(TF_FLOAT, &size, 1, 4 * size), *result;
  for (int64_t index = 0; index < size; index++) ((float*)TF_TensorData(fed))[index] = value;
  TF_SessionRun(session, NULL, &x, &fed, 1, &output, &result, 1, &count_up, 1, NULL, own);
  TF_DeleteTensor(fed);
  int right = result && TF_Dim(result, 0) == size;
  for (int64_t index = 0; right && index < size; index++) {
    right = ((float*)TF_TensorData(result))[index] == expected;
  }
  TF_DeleteTensor(result);
  return right;
}

static void* work(void* argument) {
  int *score = argument, number = *score;
  TF_Status* own = TF_NewStatus();
  *score = 0;
  pthread_barrier_wait(&barrier);
  for (int run = 0; run < RUNS; run++) {
    float value = 1000 * number + run;
    int64_t size = run % 50 == 7 ? 300000 : 1 + run % 5;
    if (run % 100 != 99) {
      *score += is_right(own, scaled, size, value, 3 * value);
      continue;
    }
    char name[32];
    snprintf(name, sizeof name, "negated_%d_%d", number, run);
    TF_OperationDescription* description = TF_NewOperation(graph, "Neg", name);
    TF_AddInput(description, scaled);
    TF_Output negated = {TF_FinishOperation(description, own), 0};
    *score += is_right(own, negated, size, value, -3 * value);
  }
  TF_DeleteStatus(own);
  return NULL;
}

static TF_Output variable(const char* name, const char* assignment, float first) {
  TF_Output made = source(graph, "VariableV2", name, TF_FLOAT, 1, (int64_t[]){1});
  const TF_Operation* assign = apply(graph, "Assign", assignment, made, &x).oper;
  TF_Tensor* value = floats(1, &first);
  TF_SessionRun(session, NULL, &x, &value, 1, NULL, NULL, 0, &assign, 1, NULL, status);
  require_ok();
  TF_DeleteTensor(value);
  return made;
}

int main(void) {
  status = TF_NewStatus();
  graph = TF_NewGraph();
  session = open_session(graph);
  x = source(graph, "Placeholder", "x", TF_FLOAT, 1, (int64_t[]){-1});
  TF_Output three = variable("three", "set_three", 3), one = variable("one", "set_one", 1);
  counter = variable("counter", "set_counter", 0);
  scaled = apply(graph, "Mul", "scaled", x, &three);
  TF_OperationDescription* description = TF_NewOperation(graph, "AssignAdd", "count_up");
  TF_AddInput(description, counter);
  TF_AddInput(description, one);
  TF_SetAttrBool(description, "use_locking", 1);
  count_up = finish(description).oper;

  pthread_t threads[THREADS];
  int scores[THREADS];
  pthread_barrier_init(&barrier, NULL, THREADS);
  for (int index = 0; index < THREADS; index++) {
    scores[index] = index;
    pthread_create(&threads[index], NULL, work, &scores[index]);
  }
  for (int index = 0; index < THREADS; index++) {
    pthread_join(threads[index], NULL);
    printf("%d right, ", scores[index]);
  }
  TF_Tensor* count;
  TF_SessionRun(session, NULL, NULL, NULL, 0, &counter, &count, 1, NULL, 0, NULL, status);
  printf("counted");
  print_tensor(count);
  puts("");
  TF_DeleteTensor(count);
  TF_DeleteSession(session, status);
  TF_DeleteGraph(graph);
  TF_DeleteStatus(status);
}
