/* Describing an operation, and adding it to a graph. */
#include "forward.h"
#include "tensorflow/c/c_api.h"

TF_OperationDescription* TF_NewOperation(TF_Graph* graph, const char* op_type,
                                         const char* oper_name) {
  return POINTER(FORWARD(NULL, W(graph), W(op_type), W(oper_name)));
}

TF_OperationDescription* TF_NewOperationLocked(TF_Graph* graph, const char* op_type,
                                               const char* oper_name) {
  return POINTER(FORWARD(NULL, W(graph), W(op_type), W(oper_name)));
}

TF_Operation* TF_FinishOperation(TF_OperationDescription* desc, TF_Status* status) {
  return POINTER(FORWARD(status, W(desc)));
}

TF_Operation* TF_FinishOperationLocked(TF_OperationDescription* desc, TF_Status* status) {
  return POINTER(FORWARD(status, W(desc)));
}

void TF_AddInput(TF_OperationDescription* desc, TF_Output input) {
  FORWARD(NULL, W(desc), PORT(input));
}

void TF_AddInputList(TF_OperationDescription* desc, const TF_Output* inputs, int num_inputs) {
  FORWARD(NULL, W(desc), W(inputs), W(num_inputs));
}

void TF_AddControlInput(TF_OperationDescription* desc, TF_Operation* input) {
  FORWARD(NULL, W(desc), W(input));
}

void TF_SetDevice(TF_OperationDescription* desc, const char* device) {
  FORWARD(NULL, W(desc), W(device));
}

void TF_ColocateWith(TF_OperationDescription* desc, TF_Operation* op) {
  FORWARD(NULL, W(desc), W(op));
}

void TF_SetAttrString(TF_OperationDescription* desc, const char* attr_name, const void* value,
                      size_t length) {
  FORWARD(NULL, W(desc), W(attr_name), W(value), W(length));
}

void TF_SetAttrStringList(TF_OperationDescription* desc, const char* attr_name,
                          const void* const* values, const size_t* lengths, int num_values) {
  FORWARD(NULL, W(desc), W(attr_name), W(values), W(lengths), W(num_values));
}

void TF_SetAttrInt(TF_OperationDescription* desc, const char* attr_name, int64_t value) {
  FORWARD(NULL, W(desc), W(attr_name), W(value));
}

void TF_SetAttrIntList(TF_OperationDescription* desc, const char* attr_name, const int64_t* values,
                       int num_values) {
  FORWARD(NULL, W(desc), W(attr_name), W(values), W(num_values));
}

void TF_SetAttrFloat(TF_OperationDescription* desc, const char* attr_name, float value) {
  FORWARD(NULL, W(desc), W(attr_name), REAL(value));
}

void TF_SetAttrFloatList(TF_OperationDescription* desc, const char* attr_name, const float* values,
                         int num_values) {
  FORWARD(NULL, W(desc), W(attr_name), W(values), W(num_values));
}

void TF_SetAttrBool(TF_OperationDescription* desc, const char* attr_name, unsigned char value) {
  FORWARD(NULL, W(desc), W(attr_name), W(value));
}

void TF_SetAttrBoolList(TF_OperationDescription* desc, const char* attr_name,
                        const unsigned char* values, int num_values) {
  FORWARD(NULL, W(desc), W(attr_name), W(values), W(num_values));
}

void TF_SetAttrType(TF_OperationDescription* desc, const char* attr_name, TF_DataType value) {
  FORWARD(NULL, W(desc), W(attr_name), W(value));
}

void TF_SetAttrTypeList(TF_OperationDescription* desc, const char* attr_name,
                        const TF_DataType* values, int num_values) {
  FORWARD(NULL, W(desc), W(attr_name), W(values), W(num_values));
}

void TF_SetAttrTensor(TF_OperationDescription* desc, const char* attr_name, TF_Tensor* value,
                      TF_Status* status) {
  FORWARD(status, W(desc), W(attr_name), W(value));
}

void TF_SetAttrTensorList(TF_OperationDescription* desc, const char* attr_name,
                          TF_Tensor* const* values, int num_values, TF_Status* status) {
  FORWARD(status, W(desc), W(attr_name), W(values), W(num_values));
}

void TF_SetAttrShape(TF_OperationDescription* desc, const char* attr_name, const int64_t* dims,
                     int num_dims) {
  FORWARD(NULL, W(desc), W(attr_name), W(dims), W(num_dims));
}

void TF_SetAttrShapeList(TF_OperationDescription* desc, const char* attr_name,
                         const int64_t* const* dims, const int* num_dims, int num_shapes) {
  FORWARD(NULL, W(desc), W(attr_name), W(dims), W(num_dims), W(num_shapes));
}

void TF_SetAttrPlaceholder(TF_OperationDescription* desc, const char* attr_name,
                           const char* placeholder) {
  FORWARD(NULL, W(desc), W(attr_name), W(placeholder));
}

void TF_SetAttrFuncName(TF_OperationDescription* desc, const char* attr_name, const char* value,
                        size_t length) {
  FORWARD(NULL, W(desc), W(attr_name), W(value), W(length));
}

void TF_SetAttrTensorShapeProto(TF_OperationDescription* desc, const char* attr_name,
                                const void* proto, size_t proto_len, TF_Status* status) {
  FORWARD(status, W(desc), W(attr_name), W(proto), W(proto_len));
}

void TF_SetAttrTensorShapeProtoList(TF_OperationDescription* desc, const char* attr_name,
                                    const void* const* protos, const size_t* proto_lens,
                                    int num_shapes, TF_Status* status) {
  FORWARD(status, W(desc), W(attr_name), W(protos), W(proto_lens), W(num_shapes));
}

void TF_SetAttrValueProto(TF_OperationDescription* desc, const char* attr_name, const void* proto,
                          size_t proto_len, TF_Status* status) {
  FORWARD(status, W(desc), W(attr_name), W(proto), W(proto_len));
}
