/* Graphs, their shapes and their gradients. */
#include "forward.h"
#include "tensorflow/c/c_api.h"

TF_Graph* TF_NewGraph(void) { return POINTER(FORWARD_NOTHING(NULL)); }

void TF_DeleteGraph(TF_Graph* graph) { FORWARD(NULL, W(graph)); }

TF_Operation* TF_GraphOperationByName(TF_Graph* graph, const char* oper_name) {
  return POINTER(FORWARD(NULL, W(graph), W(oper_name)));
}

TF_Operation* TF_GraphNextOperation(TF_Graph* graph, size_t* pos) {
  return POINTER(FORWARD(NULL, W(graph), W(pos)));
}

int TF_GraphGetTensorNumDims(TF_Graph* graph, TF_Output output, TF_Status* status) {
  return (int)FORWARD(status, W(graph), PORT(output));
}

void TF_GraphGetTensorShape(TF_Graph* graph, TF_Output output, int64_t* dims, int num_dims,
                            TF_Status* status) {
  FORWARD(status, W(graph), PORT(output), W(dims), W(num_dims));
}

void TF_GraphSetTensorShape(TF_Graph* graph, TF_Output output, const int64_t* dims, int num_dims,
                            TF_Status* status) {
  FORWARD(status, W(graph), PORT(output), W(dims), W(num_dims));
}

unsigned char TF_TryEvaluateConstant(TF_Graph* graph, TF_Output output, TF_Tensor** result,
                                     TF_Status* status) {
  return (unsigned char)FORWARD(status, W(graph), PORT(output), W(result));
}

void TF_TensorFromProto(const TF_Buffer* from, TF_Tensor* to, TF_Status* status) {
  FORWARD(status, W(from), W(to));
}

void TF_GraphToGraphDef(TF_Graph* graph, TF_Buffer* output_graph_def, TF_Status* status) {
  FORWARD(status, W(graph), W(output_graph_def));
}

void TF_GraphGetOpDef(TF_Graph* graph, const char* op_name, TF_Buffer* output_op_def,
                      TF_Status* status) {
  FORWARD(status, W(graph), W(op_name), W(output_op_def));
}

void TF_GraphVersions(TF_Graph* graph, TF_Buffer* output_version_def, TF_Status* status) {
  FORWARD(status, W(graph), W(output_version_def));
}

void TF_AddGradients(TF_Graph* graph, TF_Output* y, int ny, TF_Output* x, int nx, TF_Output* dx,
                     TF_Status* status, TF_Output* dy) {
  FORWARD(status, W(graph), W(y), W(ny), W(x), W(nx), W(dx), W(dy));
}

void TF_AddGradientsWithPrefix(TF_Graph* graph, const char* prefix, TF_Output* y, int ny,
                               TF_Output* x, int nx, TF_Output* dx, TF_Status* status,
                               TF_Output* dy) {
  FORWARD(status, W(graph), W(prefix), W(y), W(ny), W(x), W(nx), W(dx), W(dy));
}
