/* Functions and while loops. */
#include "forward.h"
#include "tensorflow/c/c_api.h"

TF_Function* TF_GraphToFunction(
    const TF_Graph* fn_body, const char* fn_name, unsigned char append_hash_to_fn_name,
    int num_opers, const TF_Operation* const* opers, int ninputs, const TF_Output* inputs,
    int noutputs, const TF_Output* outputs, const char* const* output_names,
    const TF_FunctionOptions* options, const char* description, TF_Status* status) {
  return POINTER(FORWARD(status, W(fn_body), W(fn_name), W(append_hash_to_fn_name), W(num_opers),
                         W(opers), W(ninputs), W(inputs), W(noutputs), W(outputs), W(output_names),
                         W(options), W(description)));
}

TF_Function* TF_GraphToFunctionWithControlOutputs(
    const TF_Graph* fn_body, const char* fn_name, unsigned char append_hash_to_fn_name,
    int num_opers, const TF_Operation* const* opers, int ninputs, const TF_Output* inputs,
    int noutputs, const TF_Output* outputs, const char* const* output_names, int ncontrol_outputs,
    const TF_Operation* const* control_outputs, const char* const* control_output_names,
    const TF_FunctionOptions* options, const char* description, TF_Status* status) {
  return POINTER(FORWARD(status, W(fn_body), W(fn_name), W(append_hash_to_fn_name), W(num_opers),
                         W(opers), W(ninputs), W(inputs), W(noutputs), W(outputs), W(output_names),
                         W(ncontrol_outputs), W(control_outputs), W(control_output_names),
                         W(options), W(description)));
}

TF_Function* TF_FunctionImportFunctionDef(const void* proto, size_t proto_len, TF_Status* status) {
  return POINTER(FORWARD(status, W(proto), W(proto_len)));
}

void TF_DeleteFunction(TF_Function* func) { FORWARD(NULL, W(func)); }

const char* TF_FunctionName(TF_Function* func) { return POINTER(FORWARD(NULL, W(func))); }

void TF_FunctionToFunctionDef(TF_Function* func, TF_Buffer* output_func_def, TF_Status* status) {
  FORWARD(status, W(func), W(output_func_def));
}

void TF_FunctionSetAttrValueProto(TF_Function* func, const char* attr_name, const void* proto,
                                  size_t proto_len, TF_Status* status) {
  FORWARD(status, W(func), W(attr_name), W(proto), W(proto_len));
}

void TF_FunctionGetAttrValueProto(TF_Function* func, const char* attr_name,
                                  TF_Buffer* output_attr_value, TF_Status* status) {
  FORWARD(status, W(func), W(attr_name), W(output_attr_value));
}

void TF_GraphCopyFunction(TF_Graph* graph, const TF_Function* func, const TF_Function* grad,
                          TF_Status* status) {
  FORWARD(status, W(graph), W(func), W(grad));
}

int TF_GraphNumFunctions(TF_Graph* graph) { return (int)FORWARD(NULL, W(graph)); }

int TF_GraphGetFunctions(TF_Graph* graph, TF_Function** funcs, int max_func, TF_Status* status) {
  return (int)FORWARD(status, W(graph), W(funcs), W(max_func));
}

TF_WhileParams TF_NewWhile(TF_Graph* graph, TF_Output* inputs, int ninputs, TF_Status* status) {
  TF_WhileParams result = {0};
  FORWARD(status, W(graph), W(inputs), W(ninputs), W(&result));
  return result;
}

void TF_FinishWhile(const TF_WhileParams* params, TF_Status* status, TF_Output* outputs) {
  FORWARD(status, W(params), W(outputs));
}

void TF_AbortWhile(const TF_WhileParams* params) { FORWARD(NULL, W(params)); }
