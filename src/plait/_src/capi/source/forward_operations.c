/* Reading an operation and its edges. */
#include "forward.h"
#include "tensorflow/c/c_api.h"

const char* TF_OperationName(TF_Operation* oper) { return POINTER(FORWARD(NULL, W(oper))); }

const char* TF_OperationOpType(TF_Operation* oper) { return POINTER(FORWARD(NULL, W(oper))); }

const char* TF_OperationDevice(TF_Operation* oper) { return POINTER(FORWARD(NULL, W(oper))); }

int TF_OperationNumOutputs(TF_Operation* oper) { return (int)FORWARD(NULL, W(oper)); }

int TF_OperationNumInputs(TF_Operation* oper) { return (int)FORWARD(NULL, W(oper)); }

TF_DataType TF_OperationOutputType(TF_Output oper_out) {
  return (TF_DataType)FORWARD(NULL, PORT(oper_out));
}

TF_DataType TF_OperationInputType(TF_Input oper_in) {
  return (TF_DataType)FORWARD(NULL, PORT(oper_in));
}

int TF_OperationOutputListLength(TF_Operation* oper, const char* arg_name, TF_Status* status) {
  return (int)FORWARD(status, W(oper), W(arg_name));
}

int TF_OperationInputListLength(TF_Operation* oper, const char* arg_name, TF_Status* status) {
  return (int)FORWARD(status, W(oper), W(arg_name));
}

TF_Output TF_OperationInput(TF_Input oper_in) {
  TF_Output result = {0};
  FORWARD(NULL, PORT(oper_in), W(&result));
  return result;
}

void TF_OperationAllInputs(TF_Operation* oper, TF_Output* inputs, int max_inputs) {
  FORWARD(NULL, W(oper), W(inputs), W(max_inputs));
}

int TF_OperationOutputNumConsumers(TF_Output oper_out) {
  return (int)FORWARD(NULL, PORT(oper_out));
}

int TF_OperationOutputConsumers(TF_Output oper_out, TF_Input* consumers, int max_consumers) {
  return (int)FORWARD(NULL, PORT(oper_out), W(consumers), W(max_consumers));
}

int TF_OperationNumControlInputs(TF_Operation* oper) { return (int)FORWARD(NULL, W(oper)); }

int TF_OperationGetControlInputs(TF_Operation* oper, TF_Operation** control_inputs,
                                 int max_control_inputs) {
  return (int)FORWARD(NULL, W(oper), W(control_inputs), W(max_control_inputs));
}

int TF_OperationNumControlOutputs(TF_Operation* oper) { return (int)FORWARD(NULL, W(oper)); }

int TF_OperationGetControlOutputs(TF_Operation* oper, TF_Operation** control_outputs,
                                  int max_control_outputs) {
  return (int)FORWARD(NULL, W(oper), W(control_outputs), W(max_control_outputs));
}

void TF_OperationToNodeDef(TF_Operation* oper, TF_Buffer* output_node_def, TF_Status* status) {
  FORWARD(status, W(oper), W(output_node_def));
}
