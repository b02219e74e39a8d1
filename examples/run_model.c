/* Runs a frozen model on an input of ones, and prints the start of its output.
 *
 *   cc examples/run_model.c $(plait config --cflags --libs) -o run_model
 *   ./run_model model.pb input probabilities:0
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tensorflow/c/c_api.h"

enum { MOST_AXES = 64, MOST_PRINTED = 10 };

/* The types that this program reads and writes, and how it prints them. */
#define NUMBERS(X)               \
  X(TF_FLOAT, float, "g")        \
  X(TF_DOUBLE, double, "g")      \
  X(TF_UINT8, uint8_t, "d")      \
  X(TF_BOOL, unsigned char, "d") \
  X(TF_INT32, int32_t, PRId32)   \
  X(TF_INT64, int64_t, PRId64)

static _Noreturn void fail(const char* subject, const char* reason) {
  fprintf(stderr, "%s: %s\n", subject, reason);
  exit(1);
}

static void check(const char* subject, const TF_Status* status) {
  if (TF_GetCode(status) != TF_OK) fail(subject, TF_Message(status));
}

static TF_Graph* load_graph(const char* path, TF_Status* status) {
  FILE* file = fopen(path, "rb");
  if (!file) fail(path, "cannot be opened");
  long length = fseek(file, 0, SEEK_END) ? -1 : ftell(file);
  char* bytes = length < 0 ? NULL : malloc((size_t)length + 1);
  rewind(file);
  if (!bytes || fread(bytes, 1, length, file) != (size_t)length) fail(path, "cannot be read");
  fclose(file);

  TF_Buffer graph_def = {bytes, (size_t)length, NULL};
  TF_Graph* graph = TF_NewGraph();
  TF_ImportGraphDefOptions* options = TF_NewImportGraphDefOptions();
  TF_GraphImportGraphDef(graph, &graph_def, options, status);
  check(path, status);
  TF_DeleteImportGraphDefOptions(options);
  free(bytes);
  return graph;
}

/* "name" means "name:0". */
static TF_Output find_tensor(TF_Graph* graph, char* name) {
  char* colon = strrchr(name, ':');
  if (colon) *colon = '\0';
  TF_Output tensor = {TF_GraphOperationByName(graph, name), colon ? atoi(colon + 1) : 0};
  if (!tensor.oper) fail(name, "the graph has no such operation");
  return tensor;
}

/* An unknown size, such as the batch's, becomes 1. */
static TF_Tensor* ones_for(TF_Graph* graph, TF_Output input, TF_Status* status) {
  const char* name = TF_OperationName(input.oper);
  int64_t sizes[MOST_AXES];
  int rank = TF_GraphGetTensorNumDims(graph, input, status);
  check(name, status);
  if (rank < 0 || rank > MOST_AXES) fail(name, "its rank is unknown or too high");
  TF_GraphGetTensorShape(graph, input, sizes, rank, status);
  check(name, status);

  size_t count = 1;
  for (int axis = 0; axis < rank; axis++) {
    if (sizes[axis] < 0) sizes[axis] = 1;
    count *= (size_t)sizes[axis];
  }
  TF_DataType type = TF_OperationOutputType(input);
  TF_Tensor* tensor = TF_AllocateTensor(type, sizes, rank, count * TF_DataTypeSize(type));
  if (!tensor) fail(name, "it is too large");
  void* data = TF_TensorData(tensor);
  switch (type) {
#define FILL(code, Number, format)                                             \
  case code:                                                                   \
    for (size_t index = 0; index < count; index++) ((Number*)data)[index] = 1; \
    return tensor;
    NUMBERS(FILL)
    default:
      fail(name, "this program cannot make a tensor of its type");
  }
}

static void print_tensor(const char* name, const TF_Tensor* tensor) {
  printf("%s [", name);
  for (int axis = 0; axis < TF_NumDims(tensor); axis++) {
    printf("%s%" PRId64, axis ? ", " : "", TF_Dim(tensor, axis));
  }
  printf("]:");
  int64_t count = TF_TensorElementCount(tensor);
  const void* data = TF_TensorData(tensor);
  for (int index = 0; index < count && index < MOST_PRINTED; index++) {
    switch (TF_TensorType(tensor)) {
#define PRINT(code, Number, format)                    \
  case code:                                           \
    printf(" %" format, ((const Number*)data)[index]); \
    break;
      NUMBERS(PRINT)
      default:
        printf(" ?");
    }
  }
  puts(count > MOST_PRINTED ? " ..." : "");
}

int main(int count, char** arguments) {
  if (count != 4) fail("usage", "run_model MODEL.pb INPUT OUTPUT");
  TF_Status* status = TF_NewStatus();
  TF_Graph* graph = load_graph(arguments[1], status);
  TF_Output input = find_tensor(graph, arguments[2]);
  TF_Output output = find_tensor(graph, arguments[3]);

  TF_SessionOptions* options = TF_NewSessionOptions();
  TF_Session* session = TF_NewSession(graph, options, status);
  check("starting a session", status);

  TF_Tensor *fed = ones_for(graph, input, status), *result;
  TF_SessionRun(session, NULL, &input, &fed, 1, &output, &result, 1, NULL, 0, NULL, status);
  check("running the model", status);
  print_tensor(TF_OperationName(output.oper), result);

  TF_DeleteTensor(result);
  TF_DeleteTensor(fed);
  TF_CloseSession(session, status);
  TF_DeleteSession(session, status);
  TF_DeleteSessionOptions(options);
  TF_DeleteGraph(graph);
  TF_DeleteStatus(status);
  return 0;
}
