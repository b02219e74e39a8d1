/* What tensors.py needs of a tensor, in one call each, so that it need not know the layout. */
#include "forward.h"
#include "tensorflow/c/c_api.h"

enum { SUMMARY_TYPE, SUMMARY_DATA, SUMMARY_BYTES, SUMMARY_SIZES };
enum { HEADER_TYPE, HEADER_BYTES, HEADER_RANK, HEADER_SIZES };

/* Gives the rank. Only the first `most` sizes are written. */
TF_CAPI_EXPORT int plait_summarize_tensor(const TF_Tensor* tensor, int64_t* summary, int most) {
  int rank = TF_NumDims(tensor);
  summary[SUMMARY_TYPE] = TF_TensorType(tensor);
  summary[SUMMARY_DATA] = W(TF_TensorData(tensor));
  summary[SUMMARY_BYTES] = (int64_t)TF_TensorByteSize(tensor);
  for (int axis = 0; axis < rank && axis < most; axis++) {
    summary[SUMMARY_SIZES + axis] = TF_Dim(tensor, axis);
  }
  return rank;
}

/* The data of a tensor that is as the header says and is aligned, or else null. */
TF_CAPI_EXPORT void* plait_matching_data(const int64_t* header, const TF_Tensor* const* place) {
  const TF_Tensor* tensor = *place;
  if (!tensor || TF_TensorType(tensor) != header[HEADER_TYPE] ||
      TF_NumDims(tensor) != header[HEADER_RANK] ||
      TF_TensorByteSize(tensor) < (size_t)header[HEADER_BYTES]) {
    return NULL;
  }
  for (int axis = 0; axis < header[HEADER_RANK]; axis++) {
    if (TF_Dim(tensor, axis) != header[HEADER_SIZES + axis]) return NULL;
  }
  return TF_TensorIsAligned(tensor) ? TF_TensorData(tensor) : NULL;
}

/* Writes the address and the length of each string. */
TF_CAPI_EXPORT void plait_locate_strings(const TF_TString* cells, size_t count, int64_t* spans) {
  for (size_t index = 0; index < count; index++) {
    spans[2 * index] = W(TF_StringGetDataPointer(cells + index));
    spans[2 * index + 1] = (int64_t)TF_StringGetSize(cells + index);
  }
}

TF_CAPI_EXPORT TF_Tensor* plait_copied_tensor(const int64_t* header, const void* data) {
  size_t length = (size_t)header[HEADER_BYTES];
  TF_Tensor* tensor = TF_AllocateTensor((TF_DataType)header[HEADER_TYPE], header + HEADER_SIZES,
                                        (int)header[HEADER_RANK], length);
  if (tensor && length) memcpy(TF_TensorData(tensor), data, length);
  return tensor;
}

static void plait_release_array(void* data, size_t length, void* key) {
  (void)data, (void)length;
  FORWARD(NULL, W(key));
}

/* A tensor in the memory of an array, which Python keeps under `key` until it is released. */
TF_CAPI_EXPORT TF_Tensor* plait_lent_tensor(const int64_t* header, void* data, void* key) {
  return TF_NewTensor((TF_DataType)header[HEADER_TYPE], header + HEADER_SIZES,
                      (int)header[HEADER_RANK], data, (size_t)header[HEADER_BYTES],
                      plait_release_array, key);
}

/* `text` is all the strings, end to end. */
TF_CAPI_EXPORT TF_Tensor* plait_string_tensor(const int64_t* header, const char* text,
                                              const int64_t* lengths) {
  size_t length = (size_t)header[HEADER_BYTES];
  TF_Tensor* tensor =
      TF_AllocateTensor(TF_STRING, header + HEADER_SIZES, (int)header[HEADER_RANK], length);
  if (!tensor) return NULL;
  TF_TString* cells = TF_TensorData(tensor);
  for (size_t index = 0; index < length / sizeof *cells; text += lengths[index++]) {
    TF_StringCopy(cells + index, text, (size_t)lengths[index]);
    if (TF_StringGetSize(cells + index) != (size_t)lengths[index]) {
      TF_DeleteTensor(tensor);
      return NULL;
    }
  }
  return tensor;
}
