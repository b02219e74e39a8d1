/* Changing an operation that is already in a graph. */
#include "forward.h"
#include "tensorflow/c/c_api.h"

void TF_UpdateEdge(TF_Graph* graph, TF_Output new_src, TF_Input dst, TF_Status* status) {
  FORWARD(status, W(graph), PORT(new_src), PORT(dst));
}

void TF_AddOperationControlInput(TF_Graph* graph, TF_Operation* op, TF_Operation* input) {
  FORWARD(NULL, W(graph), W(op), W(input));
}

void TF_RemoveAllControlInputs(TF_Graph* graph, TF_Operation* op) {
  FORWARD(NULL, W(graph), W(op));
}

void TF_SetAttr(TF_Graph* graph, TF_Operation* op, const char* attr_name,
                TF_Buffer* attr_value_proto, TF_Status* status) {
  FORWARD(status, W(graph), W(op), W(attr_name), W(attr_value_proto));
}

void TF_ClearAttr(TF_Graph* graph, TF_Operation* op, const char* attr_name, TF_Status* status) {
  FORWARD(status, W(graph), W(op), W(attr_name));
}

void TF_SetFullType(TF_Graph* graph, TF_Operation* op, const TF_Buffer* full_type_proto) {
  FORWARD(NULL, W(graph), W(op), W(full_type_proto));
}

void TF_SetRequestedDevice(TF_Graph* graph, TF_Operation* op, const char* device) {
  FORWARD(NULL, W(graph), W(op), W(device));
}

void TF_SetRequireShapeInferenceFns(TF_Graph* graph, bool require) {
  FORWARD(NULL, W(graph), W(require));
}

void TF_ExtendSession(TF_Session* session, TF_Status* status) { FORWARD(status, W(session)); }

TF_Buffer* TF_GetHandleShapeAndType(TF_Graph* graph, TF_Output output) {
  return POINTER(FORWARD(NULL, W(graph), PORT(output)));
}

void TF_SetHandleShapeAndType(TF_Graph* graph, TF_Output output, const void* proto,
                              size_t proto_len, TF_Status* status) {
  FORWARD(status, W(graph), PORT(output), W(proto), W(proto_len));
}

void TF_AddWhileInputHack(TF_Graph* graph, TF_Output new_src, TF_Operation* dst,
                          TF_Status* status) {
  FORWARD(status, W(graph), PORT(new_src), W(dst));
}
