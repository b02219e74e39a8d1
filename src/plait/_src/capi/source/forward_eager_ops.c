/* Eager execution: ops. */
#include "forward.h"
#include "tensorflow/c/eager/c_api.h"

TFE_Op* TFE_NewOp(TFE_Context* ctx, const char* op_or_function_name, TF_Status* status) {
  return POINTER(FORWARD(status, W(ctx), W(op_or_function_name)));
}

void TFE_DeleteOp(TFE_Op* op) { FORWARD(NULL, W(op)); }

const char* TFE_OpGetName(const TFE_Op* op, TF_Status* status) {
  return POINTER(FORWARD(status, W(op)));
}

TFE_Context* TFE_OpGetContext(const TFE_Op* op, TF_Status* status) {
  return POINTER(FORWARD(status, W(op)));
}

void TFE_OpSetDevice(TFE_Op* op, const char* device_name, TF_Status* status) {
  FORWARD(status, W(op), W(device_name));
}

const char* TFE_OpGetDevice(const TFE_Op* op, TF_Status* status) {
  return POINTER(FORWARD(status, W(op)));
}

void TFE_OpAddInput(TFE_Op* op, TFE_TensorHandle* input, TF_Status* status) {
  FORWARD(status, W(op), W(input));
}

void TFE_OpAddInputList(TFE_Op* op, TFE_TensorHandle** inputs, int num_inputs, TF_Status* status) {
  FORWARD(status, W(op), W(inputs), W(num_inputs));
}

int TFE_OpGetFlatInputCount(const TFE_Op* op, TF_Status* status) {
  return (int)FORWARD(status, W(op));
}

TFE_TensorHandle* TFE_OpGetFlatInput(const TFE_Op* op, int index, TF_Status* status) {
  return POINTER(FORWARD(status, W(op), W(index)));
}

int TFE_OpGetInputLength(TFE_Op* op, const char* input_name, TF_Status* status) {
  return (int)FORWARD(status, W(op), W(input_name));
}

int TFE_OpGetOutputLength(TFE_Op* op, const char* output_name, TF_Status* status) {
  return (int)FORWARD(status, W(op), W(output_name));
}

TF_AttrType TFE_OpGetAttrType(TFE_Op* op, const char* attr_name, unsigned char* is_list,
                              TF_Status* status) {
  return (TF_AttrType)FORWARD(status, W(op), W(attr_name), W(is_list));
}

TF_AttrType TFE_OpNameGetAttrType(TFE_Context* ctx, const char* op_or_function_name,
                                  const char* attr_name, unsigned char* is_list,
                                  TF_Status* status) {
  return (TF_AttrType)FORWARD(status, W(ctx), W(op_or_function_name), W(attr_name), W(is_list));
}

void TFE_OpSetAttrString(TFE_Op* op, const char* attr_name, const void* value, size_t length) {
  FORWARD(NULL, W(op), W(attr_name), W(value), W(length));
}

void TFE_OpSetAttrInt(TFE_Op* op, const char* attr_name, int64_t value) {
  FORWARD(NULL, W(op), W(attr_name), W(value));
}

void TFE_OpSetAttrFloat(TFE_Op* op, const char* attr_name, float value) {
  FORWARD(NULL, W(op), W(attr_name), REAL(value));
}

void TFE_OpSetAttrBool(TFE_Op* op, const char* attr_name, unsigned char value) {
  FORWARD(NULL, W(op), W(attr_name), W(value));
}

void TFE_OpSetAttrType(TFE_Op* op, const char* attr_name, TF_DataType value) {
  FORWARD(NULL, W(op), W(attr_name), W(value));
}

void TFE_OpSetAttrShape(TFE_Op* op, const char* attr_name, const int64_t* dims, int num_dims,
                        TF_Status* status) {
  FORWARD(status, W(op), W(attr_name), W(dims), W(num_dims));
}

void TFE_OpSetAttrFunction(TFE_Op* op, const char* attr_name, const TFE_Op* value) {
  FORWARD(NULL, W(op), W(attr_name), W(value));
}

void TFE_OpSetAttrFunctionName(TFE_Op* op, const char* attr_name, const char* data, size_t length) {
  FORWARD(NULL, W(op), W(attr_name), W(data), W(length));
}

void TFE_OpSetAttrTensor(TFE_Op* op, const char* attr_name, TF_Tensor* tensor, TF_Status* status) {
  FORWARD(status, W(op), W(attr_name), W(tensor));
}

void TFE_OpSetAttrStringList(TFE_Op* op, const char* attr_name, const void* const* values,
                             const size_t* lengths, int num_values) {
  FORWARD(NULL, W(op), W(attr_name), W(values), W(lengths), W(num_values));
}

void TFE_OpSetAttrIntList(TFE_Op* op, const char* attr_name, const int64_t* values,
                          int num_values) {
  FORWARD(NULL, W(op), W(attr_name), W(values), W(num_values));
}

void TFE_OpSetAttrFloatList(TFE_Op* op, const char* attr_name, const float* values,
                            int num_values) {
  FORWARD(NULL, W(op), W(attr_name), W(values), W(num_values));
}

void TFE_OpSetAttrBoolList(TFE_Op* op, const char* attr_name, const unsigned char* values,
                           int num_values) {
  FORWARD(NULL, W(op), W(attr_name), W(values), W(num_values));
}

void TFE_OpSetAttrTypeList(TFE_Op* op, const char* attr_name, const TF_DataType* values,
                           int num_values) {
  FORWARD(NULL, W(op), W(attr_name), W(values), W(num_values));
}

void TFE_OpSetAttrShapeList(TFE_Op* op, const char* attr_name, const int64_t** dims,
                            const int* num_dims, int num_values, TF_Status* status) {
  FORWARD(status, W(op), W(attr_name), W(dims), W(num_dims), W(num_values));
}

void TFE_OpSetAttrFunctionList(TFE_Op* op, const char* attr_name, const TFE_Op** value,
                               int num_values) {
  FORWARD(NULL, W(op), W(attr_name), W(value), W(num_values));
}

void TFE_Execute(TFE_Op* op, TFE_TensorHandle** retvals, int* num_retvals, TF_Status* status) {
  FORWARD(status, W(op), W(retvals), W(num_retvals));
}
