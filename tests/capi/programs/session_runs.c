/* TF_SessionRun with good and bad arguments, options, and lists of devices. */
#include "running.h"

static TF_Session* session;

static void run(const char* what, int fed, const TF_Output* inputs, TF_Tensor* const* values,
                int fetched, const TF_Output* outputs, const TF_Operation* target) {
  TF_Tensor* results[4];
  memset(results, 0x55, sizeof results);
  TF_SessionRun(session, NULL, inputs, values, fed, outputs, results, fetched, &target, !!target,
                NULL, status);
  report(what);
  for (int index = 0; index < fetched; index++) {
    print_tensor(results[index]);
    puts("");
    TF_DeleteTensor(results[index]);
  }
}

static void run_one(const char* what, TF_Output input, TF_Tensor* value, TF_Output output) {
  run(what, 1, &input, &value, 1, &output, NULL);
  TF_DeleteTensor(value);
}

static void leave_alone(void* data, size_t length, void* argument) {}

static void check_strings(TF_Graph* graph) {
  TF_Output text = source(graph, "Placeholder", "text", TF_STRING, -1, NULL);
  TF_Output same = apply(graph, "Identity", "same_text", text, NULL);
  static _Alignas(64) struct {
    TF_TString cells[5];
    char tail[8];
  } block = {.tail = "offset"};
  TF_StringCopy(&block.cells[0], "sm\0all", 6);
  TF_StringCopy(&block.cells[1], "a string that is too large for its cell\0", 40);
  TF_StringAssignView(&block.cells[2], "viewed", 4);
  uint32_t offset[3] = {6 << 2 | 2, 2 * sizeof(TF_TString), 0};
  memcpy(&block.cells[3], offset, sizeof offset);
  int64_t count = 5;
  TF_Tensor* value = TF_NewTensor(TF_STRING, &count, 1, &block, sizeof block.cells, leave_alone, 0);
  run_one("strings", text, value, same);
  TF_StringDealloc(&block.cells[1]);
  run_one("no strings", text, tensor_of(TF_STRING, 2, (int64_t[]){0, 3}, NULL, 0), same);
}

static void check_types(TF_Graph* graph) {
  TF_DataType types[] = {TF_FLOAT,  TF_DOUBLE,    TF_INT32,      TF_UINT8,  TF_INT16,
                         TF_INT8,   TF_COMPLEX64, TF_INT64,      TF_UINT16, TF_BFLOAT16,
                         TF_UINT32, TF_HALF,      TF_COMPLEX128, TF_UINT64};
  unsigned char bytes[6 * 16];
  for (size_t place = 0; place < sizeof bytes; place++) bytes[place] = place % 50;
  printf("types that come back the same:");
  for (size_t index = 0; index < sizeof types / sizeof *types; index++) {
    char name[20];
    snprintf(name, sizeof name, "typed%d", types[index]);
    TF_Output input = source(graph, "Placeholder", name, types[index], -1, NULL);
    TF_Output output = apply(graph, "Identity", strcat(name, "_again"), input, NULL);
    size_t length = 6 * TF_DataTypeSize(types[index]);
    TF_Tensor *value = tensor_of(types[index], 2, (int64_t[]){2, 3}, bytes, length), *result;
    TF_SessionRun(session, NULL, &input, &value, 1, &output, &result, 1, NULL, 0, NULL, status);
    require_ok();
    if (TF_TensorByteSize(result) == length && !memcmp(TF_TensorData(result), bytes, length)) {
      printf(" %d", TF_TensorType(result));
    }
    TF_DeleteTensor(value);
    TF_DeleteTensor(result);
  }
  puts("");
}

static void check_variables(TF_Graph* graph, TF_Output x) {
  TF_Output v = source(graph, "VariableV2", "v", TF_FLOAT, 1, (int64_t[]){2});
  TF_Output assign = apply(graph, "Assign", "assign", v, &x);
  run("uninitialised", 0, NULL, NULL, 1, &v, NULL);
  TF_Tensor* value = floats(2, (float[]){7, 8});
  run("assign", 1, &x, &value, 0, NULL, assign.oper);
  memset(TF_TensorData(value), 0, 8);
  run("the variable", 0, NULL, NULL, 1, &v, NULL);
  run_one("a fed variable", v, value, apply(graph, "Exp", "exp", v, NULL));
  TF_Session* first = session;
  session = open_session(graph);
  run("in another session", 0, NULL, NULL, 1, &v, NULL);
  TF_DeleteSession(session, status);
  session = first;
}

static void check_options(TF_Graph* graph) {
  TF_SessionOptions* options = TF_NewSessionOptions();
  TF_SetConfig(options, "\xff\xff", 2, status);
  report("corrupt config");
  TF_SetStatus(status, TF_OK, "");
  TF_SetConfig(options, "\x10\x01\x28\x01\x38\x01", 6, status);
  report("config");
  TF_SetTarget(options, "nowhere");
  TF_Session* made = TF_NewSession(graph, options, status);
  report(made ? "a session for an unknown target" : "unknown target");
  TF_SetTarget(options, "");
  made = TF_NewSession(graph, options, status);
  report("local target");
  TF_DeleteSession(made, status);
  TF_DeleteSessionOptions(options);
  TF_DeleteSessionOptions(NULL);
  TF_DeleteSession(NULL, status);
  report("delete null");
}

static void check_buffers(TF_Output x, TF_Tensor* value, TF_Output y) {
  TF_Buffer *metadata = TF_NewBuffer(), *options = TF_NewBufferFromString("\x10\x7f", 2);
  TF_Buffer* corrupt = TF_NewBufferFromString("\xff\xff", 2);
  TF_Tensor* result;
  TF_SessionRun(session, options, &x, &value, 1, &y, &result, 1, NULL, 0, metadata, status);
  report("options and metadata");
  TF_DeleteTensor(result);
  TF_SessionRun(session, corrupt, &x, &value, 1, &y, &result, 1, NULL, 0, NULL, status);
  report(result ? "a result with corrupt options" : "corrupt options");
  TF_SessionRun(session, NULL, &x, &value, 1, &y, &result, 1, NULL, 0, corrupt, status);
  report(result ? "a result with full metadata" : "full metadata");
  TF_DeleteBuffer(metadata);
  TF_DeleteBuffer(options);
  TF_DeleteBuffer(corrupt);
}

static void check_devices(void) {
  TF_DeviceList* list = TF_SessionListDevices(session, status);
  printf("%d %s %s %d\n", TF_DeviceListCount(list), TF_DeviceListName(list, 0, status),
         TF_DeviceListType(list, 0, status), TF_DeviceListMemoryBytes(list, 0, status) > 0);
  printf("%d", TF_DeviceListIncarnation(list, 0, status) != 0);
  printf(" %d", !TF_DeviceListName(list, 1, status));
  printf(" %d\n", (int)TF_DeviceListMemoryBytes(list, -1, status));
  report("no such device");
  TF_DeleteDeviceList(list);
  TF_DeleteDeviceList(NULL);
}

int main(void) {
  status = TF_NewStatus();
  TF_Graph* graph = TF_NewGraph();
  session = open_session(graph);
  run("an empty graph", 0, NULL, NULL, 0, NULL, NULL);
  TF_Output x = source(graph, "Placeholder", "x", TF_FLOAT, 1, (int64_t[]){-1});
  TF_Output z = source(graph, "Placeholder", "z", TF_FLOAT, -1, NULL);
  TF_Output y = apply(graph, "Square", "y", x, NULL), sum = apply(graph, "Add", "sum", y, &z);
  TF_Tensor *two = floats(2, (float[]){2, 3}), *three = floats(3, (float[]){1, 2, 3});
  run("nothing", 0, NULL, NULL, 0, NULL, NULL);
  run("plain", 1, &x, &two, 1, &y, NULL);
  run("another size", 1, &x, &three, 1, &y, NULL);
  run("repeated outputs", 1, &x, &two, 2, (TF_Output[]){y, y}, y.oper);
  run("fed and fetched", 1, &x, &two, 2, (TF_Output[]){y, x}, NULL);
  run("an inner feed", 2, (TF_Output[]){y, z}, (TF_Tensor*[]){two, two}, 1, &sum, NULL);
  run("a missing feed", 1, &x, &two, 2, (TF_Output[]){y, sum}, NULL);
  run("clashing sizes", 2, (TF_Output[]){x, z}, (TF_Tensor*[]){two, three}, 1, &sum, NULL);
  run("fed twice", 2, (TF_Output[]){x, x}, (TF_Tensor*[]){two, two}, 1, &y, NULL);
  run("no such output", 1, &x, &two, 1, &(TF_Output){y.oper, 1}, NULL);
  run("no such feed", 1, &(TF_Output){x.oper, 1}, &two, 1, &y, NULL);
  run_one("another type", x, tensor_of(TF_INT32, 1, (int64_t[]){1}, (int32_t[]){1}, 4), y);
  run_one("empty", x, floats(0, NULL), y);
  run_one("spare bytes", x, tensor_of(TF_FLOAT, 1, (int64_t[]){1}, (float[]){4, 5}, 8), y);

  TF_Graph* other = TF_NewGraph();
  TF_Output foreign = source(other, "Placeholder", "foreign", TF_FLOAT, -1, NULL);
  run("another graph's output", 0, NULL, NULL, 1, &foreign, NULL);
  run("another graph's target", 0, NULL, NULL, 0, NULL, foreign.oper);
  TF_DeleteGraph(other);

  check_strings(graph);
  check_types(graph);
  check_variables(graph, x);
  check_options(graph);
  check_buffers(x, two, y);
  check_devices();
  TF_GraphSetTensorShape(graph, y, (int64_t[]){2}, 1, status);
  run("after a claim", 1, &x, &two, 1, &y, NULL);
  TF_DeleteGraph(graph);
  run("after the graph is deleted", 1, &x, &two, 1, &y, NULL);
  TF_CloseSession(session, status);
  TF_CloseSession(session, status);
  report("closed twice");
  run("closed", 1, &x, &two, 1, &y, NULL);
  TF_DeleteSession(session, status);
  report("deleted");
  TF_DeleteTensor(two);
  TF_DeleteTensor(three);
  TF_DeleteStatus(status);
}
