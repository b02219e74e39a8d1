/* Small graphs and tensors for the programs that run things, and a way to print the results. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tensorflow/c/c_api.h"

static TF_Status* status;

static inline void require_ok(void) {
  if (TF_GetCode(status) == TF_OK) return;
  printf("unexpected failure: %s\n", TF_Message(status));
  exit(1);
}

static inline TF_Tensor* tensor_of(TF_DataType type, int rank, const int64_t* sizes,
                                   const void* data, size_t length) {
  TF_Tensor* tensor = TF_AllocateTensor(type, sizes, rank, length);
  if (length) memcpy(TF_TensorData(tensor), data, length);
  return tensor;
}

static inline TF_Tensor* floats(int64_t count, const float* values) {
  return tensor_of(TF_FLOAT, 1, &count, values, count * sizeof *values);
}

static inline TF_Output finish(TF_OperationDescription* description) {
  TF_Output output = {TF_FinishOperation(description, status), 0};
  require_ok();
  return output;
}

static inline TF_Output source(TF_Graph* graph, const char* op, const char* name, TF_DataType type,
                               int rank, const int64_t* sizes) {
  TF_OperationDescription* description = TF_NewOperation(graph, op, name);
  TF_SetAttrType(description, "dtype", type);
  TF_SetAttrShape(description, "shape", sizes, rank);
  return finish(description);
}

static inline TF_Output apply(TF_Graph* graph, const char* op, const char* name, TF_Output first,
                              const TF_Output* second) {
  TF_OperationDescription* description = TF_NewOperation(graph, op, name);
  TF_AddInput(description, first);
  if (second) TF_AddInput(description, *second);
  return finish(description);
}

static inline TF_Session* open_session(TF_Graph* graph) {
  TF_SessionOptions* options = TF_NewSessionOptions();
  TF_Session* session = TF_NewSession(graph, options, status);
  TF_DeleteSessionOptions(options);
  return session;
}

static inline void print_tensor(const TF_Tensor* tensor) {
  if (!tensor) {
    printf(" null");
    return;
  }
  printf(" type %d [", TF_TensorType(tensor));
  for (int axis = 0; axis < TF_NumDims(tensor); axis++) {
    printf(axis ? ",%d" : "%d", (int)TF_Dim(tensor, axis));
  }
  printf("]");
  for (int64_t index = 0; index < TF_TensorElementCount(tensor); index++) {
    const void* data = TF_TensorData(tensor);
    if (TF_TensorType(tensor) == TF_FLOAT) printf(" %g", ((const float*)data)[index]);
    if (TF_TensorType(tensor) == TF_INT32) printf(" %d", ((const int32_t*)data)[index]);
    if (TF_TensorType(tensor) == TF_BOOL) printf(" %d", ((const unsigned char*)data)[index]);
    if (TF_TensorType(tensor) != TF_STRING) continue;
    const TF_TString* cell = (const TF_TString*)data + index;
    printf(" '");
    for (size_t place = 0; place < TF_StringGetSize(cell); place++) {
      char letter = TF_StringGetDataPointer(cell)[place];
      putchar(letter ? letter : '~');
    }
    printf("'");
  }
}

static inline void report(const char* what) {
  printf("%s: code %d\n", what, TF_GetCode(status));
  if (getenv("SHOW_MESSAGES") && TF_GetCode(status)) printf("    %s\n", TF_Message(status));
}
