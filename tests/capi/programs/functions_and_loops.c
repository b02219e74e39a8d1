// Functions and while loops. With -DREAL, what only plait can do is left out.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/c_api_experimental.h"

static TF_Status* status;

#define CHECK(condition)                                                  \
  if (!(condition)) {                                                     \
    printf("line %d: %s: %s\n", __LINE__, #condition, TF_Message(status)); \
    exit(1);                                                              \
  }
#define CODE(code) CHECK(TF_GetCode(status) == code)

static TF_OperationDescription* start(TF_Graph* graph, const char* type) {
  static int count;
  char name[64];
  snprintf(name, sizeof name, "n%d", count++);
  return TF_NewOperation(graph, type, name);
}

static TF_Output finish(TF_OperationDescription* description) {
  TF_Output output = {TF_FinishOperation(description, status), 0};
  CODE(TF_OK);
  return output;
}

static TF_Tensor* scalar(float value) {
  TF_Tensor* tensor = TF_AllocateTensor(TF_FLOAT, NULL, 0, sizeof value);
  *(float*)TF_TensorData(tensor) = value;
  return tensor;
}

static TF_Output constant(TF_Graph* graph, float value) {
  TF_OperationDescription* description = start(graph, "Const");
  TF_Tensor* tensor = scalar(value);
  TF_SetAttrTensor(description, "value", tensor, status);
  TF_SetAttrType(description, "dtype", TF_FLOAT);
  TF_DeleteTensor(tensor);
  return finish(description);
}

static TF_Output placeholder(TF_Graph* graph) {
  TF_OperationDescription* description = start(graph, "Placeholder");
  TF_SetAttrType(description, "dtype", TF_FLOAT);
  return finish(description);
}

static TF_Output unary(TF_Graph* graph, const char* type, TF_Output x) {
  TF_OperationDescription* description = start(graph, type);
  TF_AddInput(description, x);
  return finish(description);
}

static TF_Output binary(TF_Graph* graph, const char* type, TF_Output x, TF_Output y) {
  TF_OperationDescription* description = start(graph, type);
  TF_AddInput(description, x);
  TF_AddInput(description, y);
  return finish(description);
}

static float run(TF_Graph* graph, TF_Output x, float value, TF_Output y) {
  TF_SessionOptions* options = TF_NewSessionOptions();
  TF_Session* session = TF_NewSession(graph, options, status);
  TF_Tensor *input = scalar(value), *output;
  TF_SessionRun(session, NULL, &x, &input, 1, &y, &output, 1, NULL, 0, NULL, status);
  CODE(TF_OK);
  float result = *(float*)TF_TensorData(output);
  TF_DeleteTensor(input);
  TF_DeleteTensor(output);
  TF_DeleteSession(session, status);
  TF_DeleteSessionOptions(options);
  return result;
}

static TF_Output gradient(TF_Graph* graph, TF_Output y, TF_Output x) {
  TF_Output result;
  TF_AddGradients(graph, &y, 1, &x, 1, NULL, status, &result);
  CODE(TF_OK);
  return result;
}

static TF_Function* function(TF_Graph* graph, const char* name, int count, TF_Output* x, TF_Output y) {
  return TF_GraphToFunction(graph, name, 0, -1, NULL, count, x, 1, &y, NULL, NULL, NULL, status);
}

static TF_Function* function_of_op(const char* name, const char* type) {
  TF_Graph* graph = TF_NewGraph();
  TF_Output x = placeholder(graph);
  TF_Function* result = function(graph, name, 1, &x, unary(graph, type, x));
  CODE(TF_OK);
  TF_DeleteGraph(graph);
  return result;
}

static void calls(void) {
  TF_Function *square = function_of_op("MySquare", "Square"), *negate = function_of_op("MyNeg", "Neg");
  CHECK(!strcmp(TF_FunctionName(square), "MySquare"));

  const char seven[] = {0x18, 7};
  TF_Buffer *attribute = TF_NewBuffer(), *definition = TF_NewBuffer();
  TF_FunctionGetAttrValueProto(square, "_level", attribute, status);
  CODE(TF_INVALID_ARGUMENT);
  TF_FunctionSetAttrValueProto(square, "_level", seven, 2, status);
  TF_FunctionToFunctionDef(square, definition, status);
  TF_DeleteFunction(square);
  CHECK(!TF_FunctionImportFunctionDef("\xff\xff", 2, status));
  CODE(TF_INVALID_ARGUMENT);
  square = TF_FunctionImportFunctionDef(definition->data, definition->length, status);
  TF_FunctionGetAttrValueProto(square, "_level", attribute, status);
  CHECK(attribute->length == 2 && !memcmp(attribute->data, seven, 2));

  TF_Graph* graph = TF_NewGraph();
  TF_GraphCopyFunction(graph, square, NULL, status);
  TF_GraphCopyFunction(graph, square, NULL, status);
  TF_GraphCopyFunction(graph, negate, NULL, status);
  CODE(TF_OK);
  TF_Function* clash = function_of_op("MyNeg", "Exp");
  TF_GraphCopyFunction(graph, clash, NULL, status);
  CODE(TF_INVALID_ARGUMENT);
  TF_GraphCopyFunction(graph, NULL, NULL, status);
  CODE(TF_INVALID_ARGUMENT);
  TF_Function* found[4];
  CHECK(TF_GraphNumFunctions(graph) == 2 && TF_GraphGetFunctions(graph, found, 4, status) == 2);
  CHECK(strcmp(TF_FunctionName(found[0]), TF_FunctionName(found[1])));

  TF_Output x = placeholder(graph), y = unary(graph, "MyNeg", unary(graph, "MySquare", x));
  CHECK(!strcmp(TF_OperationOpType(y.oper), "MyNeg") && run(graph, x, 3, y) == -9);

  const TF_DataType type = TF_FLOAT;
  TF_Output positive = binary(graph, "Greater", x, constant(graph, 0));
  TF_OperationDescription* description = start(graph, "If");
  TF_AddInput(description, positive);
  TF_AddInputList(description, &x, 1);
  TF_SetAttrTypeList(description, "Tout", &type, 1);
  TF_SetAttrFuncName(description, "then_branch", "MySquare", 8);
  TF_SetAttrFuncName(description, "else_branch", "MyNeg", 5);
  TF_Output chosen = finish(description);
  CHECK(run(graph, x, 3, chosen) == 9 && run(graph, x, -3, chosen) == 3);
  CHECK(TF_OperationNumInputs(chosen.oper) == 2);
#ifndef REAL
  CHECK(run(graph, x, 3, gradient(graph, y, x)) == -6);
  CHECK(run(graph, x, 3, gradient(graph, chosen, x)) == 6);
#endif

  TF_GraphRemoveFunction(graph, "MyNeg", status);
  CHECK(TF_GraphNumFunctions(graph) == 1);
  TF_GraphRemoveFunction(graph, "MyNeg", status);
  CODE(TF_INVALID_ARGUMENT);

  TF_Function* all[] = {square, negate, clash, found[0], found[1], NULL};
  for (int i = 0; i < 6; i++) TF_DeleteFunction(all[i]);
  TF_DeleteBuffer(attribute);
  TF_DeleteBuffer(definition);
  TF_DeleteGraph(graph);
}

static void faulty_functions(void) {
  TF_Graph* graph = TF_NewGraph();
  TF_Output x = placeholder(graph), y = unary(graph, "Neg", x), z = unary(graph, "Exp", y);
  TF_Output twice[] = {x, x}, beyond = {z.oper, 3};
  CHECK(!function(graph, "F", 2, twice, z));
  CODE(TF_INVALID_ARGUMENT);
  CHECK(!function(graph, "F", 1, &x, beyond));
  CODE(TF_OUT_OF_RANGE);
  const TF_Operation* last = z.oper;
  CHECK(!TF_GraphToFunction(graph, "F", 0, 1, &last, 1, &x, 1, &z, NULL, NULL, NULL, status));
  CODE(TF_INVALID_ARGUMENT);
  CHECK(!TF_GraphToFunction(graph, "F", 0, 0, NULL, 1, &x, 1, &z, NULL, NULL, NULL, status));
  CODE(TF_INVALID_ARGUMENT);
  const char* names[] = {"same", "same"};
  CHECK(!TF_GraphToFunction(graph, "F", 0, -1, NULL, 1, &x, 2, twice, names, NULL, NULL, status));
  CODE(TF_INVALID_ARGUMENT);
  TF_Function* part = TF_GraphToFunctionWithControlOutputs(
      graph, "F", 1, 1, &last, 1, &y, 1, &z, names, 1, &last, NULL, NULL, "A part.", status);
  CHECK(part && !strncmp(TF_FunctionName(part), "F_", 2));
  TF_DeleteFunction(part);
  TF_DeleteGraph(graph);
}

// A loop over a counter, a product and a factor. The caller gives the product's next value.
static TF_WhileParams counting(TF_Graph* graph, TF_Output first, TF_Output factor, float count) {
  // TensorFlow's own library reads the inputs again when the loop is finished.
  static TF_Output kept[16][3];
  static int used;
  TF_Output* inputs = kept[used++];
  inputs[0] = constant(graph, 0), inputs[1] = first, inputs[2] = factor;
  TF_WhileParams p = TF_NewWhile(graph, inputs, 3, status);
  CHECK(TF_GetCode(status) == TF_OK && p.ninputs == 3 && !p.name && !p.body_outputs[1].oper);
  p.cond_output = binary(p.cond_graph, "Less", p.cond_inputs[0], constant(p.cond_graph, count));
  p.body_outputs[0] = binary(p.body_graph, "Add", p.body_inputs[0], constant(p.body_graph, 1));
  p.body_outputs[1] = binary(p.body_graph, "Mul", p.body_inputs[1], p.body_inputs[2]);
  p.body_outputs[2] = p.body_inputs[2];
  p.name = "loop";
  return p;
}

static TF_Output product(TF_WhileParams* p) {
  TF_Output outputs[3];
  TF_FinishWhile(p, status, outputs);
  CODE(TF_OK);
  return outputs[1];
}

static void loops(void) {
  TF_Graph* graph = TF_NewGraph();
  TF_Output x = placeholder(graph);
  TF_WhileParams plain = counting(graph, x, x, 3);
  TF_Output y = product(&plain);
  CHECK(run(graph, x, 2, y) == 16);

  TF_WhileParams outer = counting(graph, x, x, 2);
  TF_WhileParams inner = counting(outer.body_graph, outer.body_inputs[1], outer.body_inputs[2], 3);
  inner.name = "inner";
  outer.body_outputs[1] = product(&inner);
  outer.name = "outer";
  TF_Output z = product(&outer);
  CHECK(run(graph, x, 2, z) == 128);

  TF_Function* power = function(graph, "Power", 1, &x, y);
  TF_Graph* host = TF_NewGraph();
  TF_GraphCopyFunction(host, power, NULL, status);
  CODE(TF_OK);
  TF_Output argument = placeholder(host);
  CHECK(run(host, argument, 3, unary(host, "Power", argument)) == 81);
  TF_DeleteFunction(power);
  TF_DeleteGraph(host);
#ifndef REAL
  CHECK(run(graph, x, 2, gradient(graph, y, x)) == 4 * 8);
  CHECK(run(graph, x, 2, gradient(graph, z, x)) == 7 * 64);
#else
  (void)gradient;
#endif
  TF_DeleteGraph(graph);
}

static void faulty_loops(void) {
  for (int fault = 0; fault < 7; fault++) {
    TF_Graph* graph = TF_NewGraph();
    TF_Output x = placeholder(graph), outputs[3];
    TF_WhileParams p = counting(graph, x, x, 3);
    if (fault == 0) p.cond_output.oper = NULL;
    if (fault == 1) p.body_outputs[1].oper = NULL;
    if (fault == 2) p.name = NULL;
    if (fault == 3) p.cond_output.index = 100;
    if (fault == 4) p.cond_output = p.cond_inputs[0];
    if (fault == 5) p.body_outputs[1] = x;
#ifdef REAL
    if (fault == 6) p.name = NULL;  // It finds a wrong type only when the loop runs.
#endif
    if (fault == 6) p.body_outputs[1] = unary(p.body_graph, "IsNan", p.body_inputs[1]);
    TF_FinishWhile(&p, status, outputs);
    CODE(TF_INVALID_ARGUMENT);
    TF_DeleteGraph(graph);
  }
  TF_Graph* graph = TF_NewGraph();
  TF_NewWhile(graph, NULL, 0, status);
  CODE(TF_INVALID_ARGUMENT);
  TF_Output x = placeholder(graph);
  TF_WhileParams p = counting(graph, x, x, 3);
  TF_AbortWhile(&p);
  size_t position = 0, count = 0;
  while (TF_GraphNextOperation(graph, &position)) count++;
  CHECK(count == 2);
  TF_DeleteGraph(graph);
}

int main(void) {
  status = TF_NewStatus();
  calls();
  faulty_functions();
  loops();
  faulty_loops();
  TF_DeleteStatus(status);
  puts("ok");
  return 0;
}
