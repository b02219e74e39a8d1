/* Makes and deletes everything many times. Prints how many KiB resident memory grew by each kind. */
#include <pthread.h>
#include <unistd.h>

#include "running.h"
#include "tensorflow/c/eager/c_api.h"

static TF_Session* session;
static TF_Output x, y, text, same_text;
static TFE_Context* context;

static void run(TF_Session* in, TF_Output input, TF_Tensor* value, TF_Output output) {
  TF_Tensor* result;
  TF_SessionRun(in, NULL, &input, &value, 1, &output, &result, 1, NULL, 0, NULL, status);
  TF_DeleteTensor(result);
  TF_DeleteTensor(value);
}

static TF_Tensor* zeros(int64_t count) {
  TF_Tensor* tensor = TF_AllocateTensor(TF_FLOAT, &count, 1, 4 * count);
  memset(TF_TensorData(tensor), 0, 4 * count);
  return tensor;
}

static void small_run(void) {
  run(session, x, zeros(4), y);
  require_ok();
}

static void large_run(void) {
  run(session, x, zeros(50000), y);
  require_ok();
}

static void failed_run(void) { run(session, x, zeros(1000), same_text); }

static void string_run(void) {
  static char letters[2000];
  TF_TString cell;
  TF_StringInit(&cell);
  TF_StringAssignView(&cell, letters, sizeof letters);
  run(session, text, tensor_of(TF_STRING, 0, NULL, &cell, sizeof cell), same_text);
  require_ok();
}

static void* work(void* unused) {
  small_run();
  return NULL;
}

static void thread(void) {
  pthread_t made;
  pthread_create(&made, NULL, work, NULL);
  pthread_join(made, NULL);
}

static void graph_and_session(void) {
  TF_Graph* graph = TF_NewGraph();
  TF_Output input = source(graph, "Placeholder", "x", TF_FLOAT, -1, NULL);
  TF_Output variable = source(graph, "VariableV2", "v", TF_FLOAT, 1, (int64_t[]){50000});
  TF_Output squared = apply(graph, "Square", "y", input, NULL);
  TF_Session* own = open_session(graph);
  run(own, input, zeros(50000), apply(graph, "Assign", "assign", variable, &squared));
  require_ok();
  TF_DeleteGraph(graph);
  TF_DeleteSession(own, status);
}

static void eager_op(void) {
  TF_Tensor* value = zeros(100);
  TFE_TensorHandle *input = TFE_NewTensorHandle(value, status), *output;
  TFE_Op* op = TFE_NewOp(context, "Cast", status);
  TFE_OpAddInput(op, input, status);
  TFE_OpSetAttrType(op, "DstT", TF_INT64);
  TFE_Execute(op, &output, &(int){1}, status);
  require_ok();
  TF_DeleteTensor(TFE_TensorHandleResolve(output, status));
  TFE_DeleteOp(op);
  TFE_DeleteTensorHandle(input);
  TFE_DeleteTensorHandle(output);
  TF_DeleteTensor(value);
}

static long resident_kib(void) {
  long pages;
  FILE* file = fopen("/proc/self/statm", "r");
  if (!file || fscanf(file, "%*s %ld", &pages) != 1) exit(1);
  fclose(file);
  return pages * (sysconf(_SC_PAGESIZE) / 1024);
}

static void repeat(const char* name, void (*cycle)(void), int count) {
  for (int index = 0; index < count / 4; index++) cycle();
  long before = resident_kib();
  for (int index = 0; index < count; index++) cycle();
  printf("%s %ld\n", name, resident_kib() - before);
}

int main(int count, char** arguments) {
  int scale = count > 1 ? atoi(arguments[1]) : 1;
  status = TF_NewStatus();
  TF_Graph* graph = TF_NewGraph();
  session = open_session(graph);
  x = source(graph, "Placeholder", "x", TF_FLOAT, -1, NULL);
  y = apply(graph, "Square", "y", x, NULL);
  text = source(graph, "Placeholder", "text", TF_STRING, -1, NULL);
  same_text = apply(graph, "Identity", "same_text", text, NULL);
  context = TFE_NewContext(TFE_NewContextOptions(), status);
  repeat("small_runs", small_run, 60000 * scale);
  repeat("large_runs", large_run, 500 * scale);
  repeat("failed_runs", failed_run, 2000 * scale);
  repeat("string_runs", string_run, 2000 * scale);
  repeat("threads", thread, 2000 * scale);
  repeat("eager_ops", eager_op, 8000 * scale);
  repeat("graphs_and_sessions", graph_and_session, 200 * scale);
}
