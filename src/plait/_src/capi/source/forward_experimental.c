/* The experimental functions that bindings call. */
#include "forward.h"
#include "tensorflow/c/c_api_experimental.h"

TF_Buffer* TF_CreateConfig(unsigned char enable_xla_compilation,
                           unsigned char gpu_memory_allow_growth, unsigned int num_cpu_devices) {
  return POINTER(FORWARD(NULL, W(enable_xla_compilation), W(gpu_memory_allow_growth),
                         W(num_cpu_devices)));
}

TF_Buffer* TF_CreateRunOptions(unsigned char enable_full_trace) {
  return POINTER(FORWARD(NULL, W(enable_full_trace)));
}

void TF_EnableXLACompilation(TF_SessionOptions* options, unsigned char enable) {
  FORWARD(NULL, W(options), W(enable));
}

void TF_ImportGraphDefOptionsSetValidateColocationConstraints(TF_ImportGraphDefOptions* options,
                                                              unsigned char enable) {
  FORWARD(NULL, W(options), W(enable));
}

void TF_GraphRemoveFunction(TF_Graph* graph, const char* func_name, TF_Status* status) {
  FORWARD(status, W(graph), W(func_name));
}

int TF_OpIsStateful(const char* op_type, TF_Status* status) {
  return (int)FORWARD(status, W(op_type));
}

TFE_TensorHandle* TFE_NewTensorHandleFromScalar(TF_DataType data_type, void* data, size_t len,
                                                TF_Status* status) {
  return POINTER(FORWARD(status, W(data_type), W(data), W(len)));
}

TF_Library* TF_LoadPluggableDeviceLibrary(const char* library_filename, TF_Status* status) {
  return POINTER(FORWARD(status, W(library_filename)));
}

void TF_DeletePluggableDeviceLibraryHandle(TF_Library* lib_handle) { FORWARD(NULL, W(lib_handle)); }
