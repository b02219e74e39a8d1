/* Contexts, handles and ops of the eager API, with good and bad arguments. */
#include "running.h"
#include "tensorflow/c/eager/c_api.h"

typedef TFE_TensorHandle* Handle;
static TFE_Context* context;

static Handle handle_of(TF_Tensor* tensor) {
  Handle handle = TFE_NewTensorHandle(tensor, status);
  require_ok();
  TF_DeleteTensor(tensor);
  return handle;
}

static TFE_Op* start(const char* name, Handle first, Handle second) {
  TFE_Op* op = TFE_NewOp(context, name, status);
  require_ok();
  if (first) TFE_OpAddInput(op, first, status);
  if (second) TFE_OpAddInput(op, second, status);
  return op;
}

static void execute(const char* what, TFE_Op* op, int count) {
  Handle results[4] = {NULL};
  TFE_Execute(op, results, &count, status);
  report(what);
  for (int index = 0; TF_GetCode(status) == TF_OK && index < count; index++) {
    TF_Tensor* tensor = TFE_TensorHandleResolve(results[index], status);
    print_tensor(tensor);
    puts("");
    TF_DeleteTensor(tensor);
    TFE_DeleteTensorHandle(results[index]);
  }
}

static void once(const char* what, TFE_Op* op, int count) {
  execute(what, op, count);
  TFE_DeleteOp(op);
}

static TFE_Op* typed(TFE_Op* op, const char* name, TF_DataType type) {
  TFE_OpSetAttrType(op, name, type);
  return op;
}

static TFE_Context* new_context(int is_async) {
  TFE_ContextOptions* options = TFE_NewContextOptions();
  TFE_ContextOptionsSetAsync(options, is_async);
  TFE_Context* made = TFE_NewContext(options, status);
  require_ok();
  TFE_DeleteContextOptions(options);
  return made;
}

static void check_handles(Handle matrix) {
  printf("%d %d %d %d %s %s\n", TFE_TensorHandleDataType(matrix),
         TFE_TensorHandleNumDims(matrix, status), (int)TFE_TensorHandleNumElements(matrix, status),
         (int)TFE_TensorHandleDim(matrix, 1, status), TFE_TensorHandleDeviceName(matrix, status),
         TFE_TensorHandleBackingDeviceName(matrix, status));
  printf("%d ", TFE_TensorHandleNumDims(NULL, status));
  report("null handle");
  TFE_TensorDebugInfo* info = TFE_TensorHandleTensorDebugInfo(matrix, status);
  printf("debug %d %d\n", TFE_TensorDebugInfoOnDeviceNumDims(info),
         (int)TFE_TensorDebugInfoOnDeviceDim(info, 1));
  TFE_DeleteTensorDebugInfo(info);
  TFE_DeleteTensorHandle(TFE_TensorHandleCopySharingTensor(matrix, status));
  const char* names[] = {"CPU:0", "", TFE_TensorHandleDeviceName(matrix, status), "GPU:0", "?"};
  for (int index = 0; index < 5; index++) {
    TFE_DeleteTensorHandle(TFE_TensorHandleCopyToDevice(matrix, context, names[index], status));
    printf("copy to ");
    report(names[index]);
  }
  const char* places[] = {"/cpu:0", "", "/job:localhost/device:CPU:*", "/device:CPU:1", "/gpu:0"};
  for (int index = 0; index < 5; index++) {
    TFE_Op* op = start("Size", matrix, NULL);
    TFE_OpSetDevice(op, places[index], status);
    printf("'%s' ", TFE_OpGetDevice(op, status));
    once("placed", op, 1);
  }
  TFE_Op* op = start("Size", matrix, NULL);
  TFE_OpSetDevice(op, "?", status);
  report("malformed device");
  TFE_DeleteOp(op);
}

static void check_attributes(Handle matrix, Handle zero) {
  TFE_Op* op = start("MatMul", matrix, matrix);
  TFE_OpSetAttrBool(op, "transpose_b", 1);
  unsigned char is_list = 9;
  printf("%s %d %d", TFE_OpGetName(op, status), TFE_OpGetContext(op, status) == context,
         TFE_OpGetAttrType(op, "transpose_a", &is_list, status));
  printf(" %d %d", is_list, TFE_OpGetAttrType(op, "T", &is_list, status));
  printf(" %d", TFE_OpNameGetAttrType(context, "Squeeze", "squeeze_dims", &is_list, status));
  printf(" %d %d %d\n", is_list, TFE_OpGetFlatInputCount(op, status),
         TFE_OpGetFlatInput(op, 1, status) == matrix);
  TFE_OpGetAttrType(op, "none", &is_list, status);
  report("no such attribute");
  execute("product", op, 2);
  execute("again, without inputs", op, 1);
  TFE_OpAddInput(op, matrix, status);
  TFE_OpAddInput(op, matrix, status);
  once("again, with inputs", op, 1);

  op = start("MatMul", matrix, matrix);
  TFE_OpSetAttrBool(op, "transpose_a", 1);
  TFE_OpSetAttrBool(op, "transpose_a", 0);
  once("set twice", op, 1);
  op = start("Neg", matrix, NULL);
  TFE_OpSetAttrInt(op, "unheard_of", 1);
  once("a spare attribute", op, 1);
  op = start("Squeeze", matrix, NULL);
  TFE_OpSetAttrIntList(op, "squeeze_dims", NULL, 0);
  once("an empty list", op, 1);
  op = start("LeakyRelu", matrix, NULL);
  TFE_OpSetAttrFloat(op, "alpha", 0.5f);
  once("a float", op, 1);
  once("cast", typed(start("Cast", matrix, NULL), "DstT", TF_INT32), 1);
  once("a missing attribute", start("Cast", matrix, NULL), 1);
  once("a wrong type, set late", typed(start("Neg", matrix, NULL), "T", TF_INT32), 1);
  op = typed(start("Neg", NULL, NULL), "T", TF_INT32);
  TFE_OpAddInput(op, matrix, status);
  once("a wrong type, set early", op, 1);
  op = typed(start("Const", NULL, NULL), "dtype", TF_FLOAT);
  TF_Tensor* value = floats(1, (float[]){6});
  TFE_OpSetAttrTensor(op, "value", value, status);
  TF_DeleteTensor(value);
  once("a tensor", op, 1);

  op = start("ConcatV2", NULL, NULL);
  TFE_OpAddInputList(op, (Handle[]){matrix, matrix}, 2, status);
  TFE_OpAddInput(op, zero, status);
  printf("lengths %d %d %d", TFE_OpGetInputLength(op, "values", status),
         TFE_OpGetInputLength(op, "axis", status), TFE_OpGetOutputLength(op, "output", status));
  printf(" %d ", TFE_OpGetInputLength(op, "none", status));
  report("no such input");
  once("concat", op, 1);
  op = typed(start("AddN", matrix, matrix), "T", TF_FLOAT);
  TFE_OpSetAttrInt(op, "N", 2);
  once("a list, one by one", op, 1);
  op = start("IdentityN", NULL, NULL);
  TFE_OpAddInputList(op, (Handle[]){matrix, zero}, 2, status);
  printf("length %d\n", TFE_OpGetOutputLength(op, "output", status));
  once("mixed types", op, 4);
  for (int room = 1; room < 4; room++) {
    op = start("Split", zero, matrix);
    TFE_OpSetAttrInt(op, "num_split", 2);
    printf("length %d, room %d ", TFE_OpGetOutputLength(op, "output", status), room);
    once("split", op, room);
  }
}

static Handle variable(const char* name) {
  TFE_Op* op = typed(start("VarHandleOp", NULL, NULL), "dtype", TF_FLOAT);
  TFE_OpSetAttrShape(op, "shape", (int64_t[]){2, -1}, 2, status);
  TFE_OpSetAttrString(op, "container", "", 0);
  TFE_OpSetAttrString(op, "shared_name", name, strlen(name));
  TFE_OpSetAttrStringList(op, "allowed_devices", NULL, NULL, 0);
  Handle handle;
  TFE_Execute(op, &handle, &(int){1}, status);
  require_ok();
  TFE_DeleteOp(op);
  return handle;
}

static void read_variable(const char* what, const char* name) {
  Handle handle = variable(name);
  once(what, typed(start("ReadVariableOp", handle, NULL), "dtype", TF_FLOAT), 1);
  TFE_DeleteTensorHandle(handle);
}

static void check_variables(Handle matrix) {
  const char* names[] = {"v", "", "cd2c89b7-88b7-44c8-ad83-06c2a9158347"};
  for (int index = 0; index < 3; index++) {
    if (index < 2) read_variable("unset", names[index]);
    Handle handle = variable(names[index]);
    once("assign", start("AssignVariableOp", handle, matrix), 0);
    once("add", start("AssignAddVariableOp", handle, matrix), 1);
    once("read", typed(start("ReadVariableOp", handle, NULL), "dtype", TF_FLOAT), 1);
    TFE_DeleteTensorHandle(handle);
    if (index < 2) read_variable("by name", names[index]);
  }
  TFE_Context* first = context;
  context = new_context(0);
  read_variable("in another context", "v");
  TFE_DeleteContext(context);
  context = first;
  Handle handle = variable("v");
  once("destroy", start("DestroyResourceOp", handle, NULL), 0);
  TFE_DeleteTensorHandle(handle);
  read_variable("destroyed", "v");
}

static void check_functions(Handle matrix) {
  TF_Graph* graph = TF_NewGraph();
  TF_Output x = source(graph, "Placeholder", "x", TF_FLOAT, -1, NULL);
  TF_Output y = apply(graph, "Square", "y", x, NULL);
  TF_Function* function =
      TF_GraphToFunction(graph, "squared", 0, -1, NULL, 1, &x, 1, &y, NULL, NULL, NULL, status);
  require_ok();
  TFE_ContextAddFunction(context, function, status);
  TF_DeleteFunction(function);
  TF_DeleteGraph(graph);
  printf("has it: %d\n", TFE_ContextHasFunction(context, "squared"));
  once("a function", start("squared", matrix, NULL), 2);
  once("a function with too many inputs", start("squared", matrix, matrix), 1);
  TFE_Op *call = start("PartitionedCall", NULL, NULL), *called = start("squared", NULL, NULL);
  TFE_OpAddInputList(call, &matrix, 1, status);
  TFE_OpSetAttrTypeList(call, "Tout", (TF_DataType[]){TF_FLOAT}, 1);
  TFE_OpSetAttrFunction(call, "f", called);
  TFE_DeleteOp(called);
  once("a call", call, 1);
  TFE_ContextRemoveFunction(context, "squared", status);
  printf("has it: %d\n", TFE_ContextHasFunction(context, "squared"));
  TFE_ContextRemoveFunction(context, "squared", status);
  report("removed twice");
}

static void draw(const char* what) {
  Handle shape = handle_of(tensor_of(TF_INT32, 1, (int64_t[]){1}, (int32_t[]){2}, 4));
  TFE_Op* op = typed(start("RandomUniform", shape, NULL), "dtype", TF_FLOAT);
  TFE_DeleteTensorHandle(shape);
  TFE_OpSetAttrInt(op, "seed", 3);
  TFE_OpSetAttrInt(op, "seed2", 4);
  once(what, op, 1);
}

int main(void) {
  status = TF_NewStatus();
  context = new_context(0);
  float values[] = {1, -2, 3, 4, 5, 6};
  Handle matrix = handle_of(tensor_of(TF_FLOAT, 2, (int64_t[]){2, 3}, values, sizeof values));
  Handle zero = handle_of(tensor_of(TF_INT32, 0, NULL, (int32_t[]){0}, 4));
  TF_DeviceList* list = TFE_ContextListDevices(context, status);
  printf("%s, policy %d", TF_DeviceListName(list, 0, status),
         TFE_ContextGetDevicePlacementPolicy(context));
  TF_DeleteDeviceList(list);
  TFE_ContextSetThreadLocalDevicePlacementPolicy(context, TFE_DEVICE_PLACEMENT_WARN);
  printf(" then %d\n", TFE_ContextGetDevicePlacementPolicy(context));
  check_handles(matrix);
  printf("%d ", !TFE_NewOp(context, "NoSuchOp", status));
  report("unknown op");
  once("clashing shapes", start("MatMul", matrix, matrix), 1);
  once("clashing types", start("Add", matrix, zero), 1);
  once("a type with no kernel", start("Sqrt", zero, NULL), 1);
  once("too few inputs", start("Add", matrix, NULL), 1);
  once("too many inputs", start("Neg", matrix, matrix), 1);
  once("no room", start("Neg", matrix, NULL), 0);
  check_attributes(matrix, zero);
  check_variables(matrix);
  check_functions(matrix);
  draw("first draw");
  draw("second draw");
  TFE_ContextClearCaches(context);
  draw("after clearing");
  TFE_DeleteTensorHandle(matrix);
  TFE_DeleteTensorHandle(zero);
  TFE_DeleteContext(context);
  context = new_context(1);
  draw("in an asynchronous context");
  TFE_DeleteContext(context);
  TFE_DeleteContext(NULL);
  TFE_DeleteOp(NULL);
  TF_DeleteStatus(status);
}
