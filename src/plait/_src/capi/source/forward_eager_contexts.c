/* Eager execution: contexts and tensor handles. */
#include "forward.h"
#include "tensorflow/c/eager/c_api.h"

TFE_ContextOptions* TFE_NewContextOptions(void) { return POINTER(FORWARD_NOTHING(NULL)); }

void TFE_DeleteContextOptions(TFE_ContextOptions* options) { FORWARD(NULL, W(options)); }

void TFE_ContextOptionsSetConfig(TFE_ContextOptions* options, const void* proto, size_t proto_len,
                                 TF_Status* status) {
  FORWARD(status, W(options), W(proto), W(proto_len));
}

void TFE_ContextOptionsSetAsync(TFE_ContextOptions* options, unsigned char enable) {
  FORWARD(NULL, W(options), W(enable));
}

void TFE_ContextOptionsSetDevicePlacementPolicy(TFE_ContextOptions* options,
                                                TFE_ContextDevicePlacementPolicy policy) {
  FORWARD(NULL, W(options), W(policy));
}

TFE_Context* TFE_NewContext(const TFE_ContextOptions* options, TF_Status* status) {
  return POINTER(FORWARD(status, W(options)));
}

void TFE_DeleteContext(TFE_Context* ctx) { FORWARD(NULL, W(ctx)); }

TF_DeviceList* TFE_ContextListDevices(TFE_Context* ctx, TF_Status* status) {
  return POINTER(FORWARD(status, W(ctx)));
}

void TFE_ContextClearCaches(TFE_Context* ctx) { FORWARD(NULL, W(ctx)); }

void TFE_ContextSetThreadLocalDevicePlacementPolicy(TFE_Context* ctx,
                                                    TFE_ContextDevicePlacementPolicy policy) {
  FORWARD(NULL, W(ctx), W(policy));
}

TFE_ContextDevicePlacementPolicy TFE_ContextGetDevicePlacementPolicy(TFE_Context* ctx) {
  return (TFE_ContextDevicePlacementPolicy)FORWARD(NULL, W(ctx));
}

void TFE_ContextSetServerDef(TFE_Context* ctx, int keep_alive_secs, const void* proto,
                             size_t proto_len, TF_Status* status) {
  FORWARD(status, W(ctx), W(keep_alive_secs), W(proto), W(proto_len));
}

void TFE_ContextStartStep(TFE_Context* ctx) { FORWARD(NULL, W(ctx)); }

void TFE_ContextEndStep(TFE_Context* ctx) { FORWARD(NULL, W(ctx)); }

void TFE_ContextAddFunctionDef(TFE_Context* ctx, const char* serialized_function_def, size_t size,
                               TF_Status* status) {
  FORWARD(status, W(ctx), W(serialized_function_def), W(size));
}

void TFE_ContextAddFunction(TFE_Context* ctx, TF_Function* function, TF_Status* status) {
  FORWARD(status, W(ctx), W(function));
}

void TFE_ContextRemoveFunction(TFE_Context* ctx, const char* name, TF_Status* status) {
  FORWARD(status, W(ctx), W(name));
}

unsigned char TFE_ContextHasFunction(TFE_Context* ctx, const char* name) {
  return (unsigned char)FORWARD(NULL, W(ctx), W(name));
}

void TFE_ContextEnableRunMetadata(TFE_Context* ctx) { FORWARD(NULL, W(ctx)); }

void TFE_ContextDisableRunMetadata(TFE_Context* ctx) { FORWARD(NULL, W(ctx)); }

void TFE_ContextExportRunMetadata(TFE_Context* ctx, TF_Buffer* buf, TF_Status* status) {
  FORWARD(status, W(ctx), W(buf));
}

TFE_TensorHandle* TFE_NewTensorHandle(const TF_Tensor* tensor, TF_Status* status) {
  return POINTER(FORWARD(status, W(tensor)));
}

void TFE_DeleteTensorHandle(TFE_TensorHandle* handle) { FORWARD(NULL, W(handle)); }

TF_Tensor* TFE_TensorHandleResolve(TFE_TensorHandle* handle, TF_Status* status) {
  return POINTER(FORWARD(status, W(handle)));
}

TF_DataType TFE_TensorHandleDataType(TFE_TensorHandle* handle) {
  return (TF_DataType)FORWARD(NULL, W(handle));
}

int TFE_TensorHandleNumDims(TFE_TensorHandle* handle, TF_Status* status) {
  return (int)FORWARD(status, W(handle));
}

int64_t TFE_TensorHandleNumElements(TFE_TensorHandle* handle, TF_Status* status) {
  return FORWARD(status, W(handle));
}

int64_t TFE_TensorHandleDim(TFE_TensorHandle* handle, int dim_index, TF_Status* status) {
  return FORWARD(status, W(handle), W(dim_index));
}

const char* TFE_TensorHandleDeviceName(TFE_TensorHandle* handle, TF_Status* status) {
  return POINTER(FORWARD(status, W(handle)));
}

const char* TFE_TensorHandleBackingDeviceName(TFE_TensorHandle* handle, TF_Status* status) {
  return POINTER(FORWARD(status, W(handle)));
}

TFE_TensorHandle* TFE_TensorHandleCopySharingTensor(TFE_TensorHandle* handle, TF_Status* status) {
  return POINTER(FORWARD(status, W(handle)));
}

TFE_TensorHandle* TFE_TensorHandleCopyToDevice(TFE_TensorHandle* handle, TFE_Context* ctx,
                                               const char* device_name, TF_Status* status) {
  return POINTER(FORWARD(status, W(handle), W(ctx), W(device_name)));
}

TFE_TensorDebugInfo* TFE_TensorHandleTensorDebugInfo(TFE_TensorHandle* handle, TF_Status* status) {
  return POINTER(FORWARD(status, W(handle)));
}

void TFE_DeleteTensorDebugInfo(TFE_TensorDebugInfo* debug_info) { FORWARD(NULL, W(debug_info)); }

int TFE_TensorDebugInfoOnDeviceNumDims(TFE_TensorDebugInfo* debug_info) {
  return (int)FORWARD(NULL, W(debug_info));
}

int64_t TFE_TensorDebugInfoOnDeviceDim(TFE_TensorDebugInfo* debug_info, int dim_index) {
  return FORWARD(NULL, W(debug_info), W(dim_index));
}
