/* Prints what a client compiles in. layouts.expected is its output with TensorFlow's headers. */
#include <stdio.h>

#include "tensorflow/c/eager/c_api.h"

#define SIZE(type) printf("\n%s %zu:", #type, sizeof(type));
#define AT(type, member) \
  printf(" %s %zu+%zu", #member, offsetof(type, member), sizeof(((type*)0)->member));
#define VALUE(name) printf(" %s=%d", #name, (int)name);

int main(void) {
  SIZE(TF_Input) AT(TF_Input, oper) AT(TF_Input, index)

  SIZE(TF_Output) AT(TF_Output, oper) AT(TF_Output, index)

  SIZE(TF_StringView) AT(TF_StringView, data) AT(TF_StringView, len)

  SIZE(TF_Buffer) AT(TF_Buffer, data) AT(TF_Buffer, length) AT(TF_Buffer, data_deallocator)

  SIZE(TF_AttrMetadata) AT(TF_AttrMetadata, is_list) AT(TF_AttrMetadata, list_size)
  AT(TF_AttrMetadata, type) AT(TF_AttrMetadata, total_size)

  SIZE(TF_AllocatorAttributes) AT(TF_AllocatorAttributes, struct_size)
  AT(TF_AllocatorAttributes, on_host)

  SIZE(TF_WhileParams) AT(TF_WhileParams, ninputs) AT(TF_WhileParams, cond_graph)
  AT(TF_WhileParams, cond_inputs) AT(TF_WhileParams, cond_output) AT(TF_WhileParams, body_graph)
  AT(TF_WhileParams, body_inputs) AT(TF_WhileParams, body_outputs) AT(TF_WhileParams, name)

  SIZE(TStringOwnerCApi) AT(TStringOwnerCApi, ref) AT(TStringOwnerCApi, unref)
  AT(TStringOwnerCApi, obj)

  SIZE(TF_TString) AT(TF_TString, u.smll.size) AT(TF_TString, u.smll.str)
  AT(TF_TString, u.large.size) AT(TF_TString, u.large.cap) AT(TF_TString, u.large.ptr)
  AT(TF_TString, u.offset.size) AT(TF_TString, u.offset.offset) AT(TF_TString, u.offset.count)
  AT(TF_TString, u.view.size) AT(TF_TString, u.view.ptr) AT(TF_TString, u.view.owner_ref)
  AT(TF_TString, u.raw.raw)

  SIZE(TFE_ContextDevicePlacementPolicy) VALUE(TFE_DEVICE_PLACEMENT_EXPLICIT)
  VALUE(TFE_DEVICE_PLACEMENT_WARN) VALUE(TFE_DEVICE_PLACEMENT_SILENT)
  VALUE(TFE_DEVICE_PLACEMENT_SILENT_FOR_INT32)

  SIZE(TF_AttrType) VALUE(TF_ATTR_STRING) VALUE(TF_ATTR_INT) VALUE(TF_ATTR_FLOAT)
  VALUE(TF_ATTR_BOOL) VALUE(TF_ATTR_TYPE) VALUE(TF_ATTR_SHAPE) VALUE(TF_ATTR_TENSOR)
  VALUE(TF_ATTR_PLACEHOLDER) VALUE(TF_ATTR_FUNC)

  SIZE(TF_DataType) VALUE(TF_FLOAT) VALUE(TF_DOUBLE) VALUE(TF_INT32) VALUE(TF_UINT8) VALUE(TF_INT16)
  VALUE(TF_INT8) VALUE(TF_STRING) VALUE(TF_COMPLEX64) VALUE(TF_COMPLEX) VALUE(TF_INT64)
  VALUE(TF_BOOL) VALUE(TF_QINT8) VALUE(TF_QUINT8) VALUE(TF_QINT32) VALUE(TF_BFLOAT16)
  VALUE(TF_QINT16) VALUE(TF_QUINT16) VALUE(TF_UINT16) VALUE(TF_COMPLEX128) VALUE(TF_HALF)
  VALUE(TF_RESOURCE) VALUE(TF_VARIANT) VALUE(TF_UINT32) VALUE(TF_UINT64) VALUE(TF_FLOAT8_E5M2)
  VALUE(TF_FLOAT8_E4M3FN) VALUE(TF_FLOAT8_E4M3FNUZ) VALUE(TF_FLOAT8_E4M3B11FNUZ)
  VALUE(TF_FLOAT8_E5M2FNUZ) VALUE(TF_INT4) VALUE(TF_UINT4) VALUE(TF_INT2) VALUE(TF_UINT2)
  VALUE(TF_FLOAT4_E2M1FN)

  SIZE(TF_Code) VALUE(TF_OK) VALUE(TF_CANCELLED) VALUE(TF_UNKNOWN) VALUE(TF_INVALID_ARGUMENT)
  VALUE(TF_DEADLINE_EXCEEDED) VALUE(TF_NOT_FOUND) VALUE(TF_ALREADY_EXISTS)
  VALUE(TF_PERMISSION_DENIED) VALUE(TF_RESOURCE_EXHAUSTED) VALUE(TF_FAILED_PRECONDITION)
  VALUE(TF_ABORTED) VALUE(TF_OUT_OF_RANGE) VALUE(TF_UNIMPLEMENTED) VALUE(TF_INTERNAL)
  VALUE(TF_UNAVAILABLE) VALUE(TF_DATA_LOSS) VALUE(TF_UNAUTHENTICATED)

  SIZE(TF_TString_Type) VALUE(TF_TSTR_SMALL) VALUE(TF_TSTR_LARGE) VALUE(TF_TSTR_OFFSET)
  VALUE(TF_TSTR_VIEW) VALUE(TF_TSTR_TYPE_MASK)

  puts("");
  return 0;
}
