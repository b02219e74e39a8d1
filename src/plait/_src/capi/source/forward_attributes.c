/* Reading the attributes of an operation. */
#include "forward.h"
#include "tensorflow/c/c_api.h"

TF_AttrMetadata TF_OperationGetAttrMetadata(TF_Operation* oper, const char* attr_name,
                                            TF_Status* status) {
  TF_AttrMetadata result = {0};
  FORWARD(status, W(oper), W(attr_name), W(&result));
  return result;
}

void TF_OperationGetAttrInt(TF_Operation* oper, const char* attr_name, int64_t* value,
                            TF_Status* status) {
  FORWARD(status, W(oper), W(attr_name), W(value));
}

void TF_OperationGetAttrIntList(TF_Operation* oper, const char* attr_name, int64_t* values,
                                int max_values, TF_Status* status) {
  FORWARD(status, W(oper), W(attr_name), W(values), W(max_values));
}

void TF_OperationGetAttrFloat(TF_Operation* oper, const char* attr_name, float* value,
                              TF_Status* status) {
  FORWARD(status, W(oper), W(attr_name), W(value));
}

void TF_OperationGetAttrFloatList(TF_Operation* oper, const char* attr_name, float* values,
                                  int max_values, TF_Status* status) {
  FORWARD(status, W(oper), W(attr_name), W(values), W(max_values));
}

void TF_OperationGetAttrBool(TF_Operation* oper, const char* attr_name, unsigned char* value,
                             TF_Status* status) {
  FORWARD(status, W(oper), W(attr_name), W(value));
}

void TF_OperationGetAttrBoolList(TF_Operation* oper, const char* attr_name, unsigned char* values,
                                 int max_values, TF_Status* status) {
  FORWARD(status, W(oper), W(attr_name), W(values), W(max_values));
}

void TF_OperationGetAttrType(TF_Operation* oper, const char* attr_name, TF_DataType* value,
                             TF_Status* status) {
  FORWARD(status, W(oper), W(attr_name), W(value));
}

void TF_OperationGetAttrTypeList(TF_Operation* oper, const char* attr_name, TF_DataType* values,
                                 int max_values, TF_Status* status) {
  FORWARD(status, W(oper), W(attr_name), W(values), W(max_values));
}

void TF_OperationGetAttrString(TF_Operation* oper, const char* attr_name, void* value,
                               size_t max_length, TF_Status* status) {
  FORWARD(status, W(oper), W(attr_name), W(value), W(max_length));
}

void TF_OperationGetAttrShape(TF_Operation* oper, const char* attr_name, int64_t* value,
                              int num_dims, TF_Status* status) {
  FORWARD(status, W(oper), W(attr_name), W(value), W(num_dims));
}

void TF_OperationGetAttrStringList(TF_Operation* oper, const char* attr_name, void** values,
                                   size_t* lengths, int max_values, void* storage,
                                   size_t storage_size, TF_Status* status) {
  FORWARD(status, W(oper), W(attr_name), W(values), W(lengths), W(max_values), W(storage),
          W(storage_size));
}

void TF_OperationGetAttrShapeList(TF_Operation* oper, const char* attr_name, int64_t** dims,
                                  int* num_dims, int num_shapes, int64_t* storage, int storage_size,
                                  TF_Status* status) {
  FORWARD(status, W(oper), W(attr_name), W(dims), W(num_dims), W(num_shapes), W(storage),
          W(storage_size));
}

void TF_OperationGetAttrTensor(TF_Operation* oper, const char* attr_name, TF_Tensor** value,
                               TF_Status* status) {
  FORWARD(status, W(oper), W(attr_name), W(value));
}

void TF_OperationGetAttrTensorList(TF_Operation* oper, const char* attr_name, TF_Tensor** values,
                                   int max_values, TF_Status* status) {
  FORWARD(status, W(oper), W(attr_name), W(values), W(max_values));
}

void TF_OperationGetAttrTensorShapeProto(TF_Operation* oper, const char* attr_name,
                                         TF_Buffer* value, TF_Status* status) {
  FORWARD(status, W(oper), W(attr_name), W(value));
}

void TF_OperationGetAttrTensorShapeProtoList(TF_Operation* oper, const char* attr_name,
                                             TF_Buffer** values, int max_values,
                                             TF_Status* status) {
  FORWARD(status, W(oper), W(attr_name), W(values), W(max_values));
}

void TF_OperationGetAttrValueProto(TF_Operation* oper, const char* attr_name,
                                   TF_Buffer* output_attr_value, TF_Status* status) {
  FORWARD(status, W(oper), W(attr_name), W(output_attr_value));
}

int TF_OperationGetNumAttrs(TF_Operation* oper) { return (int)FORWARD(NULL, W(oper)); }

int TF_OperationGetAttrNameLength(TF_Operation* oper, int i) {
  return (int)FORWARD(NULL, W(oper), W(i));
}

void TF_OperationGetAttrName(TF_Operation* oper, int i, char* output, TF_Status* status) {
  FORWARD(status, W(oper), W(i), W(output));
}
