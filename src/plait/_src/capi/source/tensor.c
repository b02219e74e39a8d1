/* A tensor is a type and a shape over storage, which bitcasts share. */
#define _POSIX_C_SOURCE 200809L
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tensorflow/c/tf_tensor.h"
#include "tensorflow/core/platform/ctstring.h"

enum { ALIGNMENT = 64, MOST_AXES = 254, INLINE_AXES = 6 };

typedef void (*Deallocator)(void* data, size_t length, void* argument);

typedef struct {
  atomic_size_t references;
  void* data;
  size_t length;
  Deallocator deallocator;
  void* argument;
} Storage;

struct TF_Tensor {
  Storage* storage;
  TF_DataType type;
  int rank;
  int64_t count;
  int64_t* sizes; /* `inline_sizes`, unless there are too many. */
  int64_t inline_sizes[INLINE_AXES];
};

size_t TF_DataTypeSize(TF_DataType type) {
  static const unsigned char SIZES[] = {
      [TF_BOOL] = 1,          [TF_INT2] = 1,            [TF_UINT2] = 1,
      [TF_INT4] = 1,          [TF_UINT4] = 1,           [TF_INT8] = 1,
      [TF_UINT8] = 1,         [TF_QINT8] = 1,           [TF_QUINT8] = 1,
      [TF_FLOAT4_E2M1FN] = 1, [TF_FLOAT8_E5M2] = 1,     [TF_FLOAT8_E5M2FNUZ] = 1,
      [TF_FLOAT8_E4M3FN] = 1, [TF_FLOAT8_E4M3FNUZ] = 1, [TF_FLOAT8_E4M3B11FNUZ] = 1,
      [TF_INT16] = 2,         [TF_UINT16] = 2,          [TF_QINT16] = 2,
      [TF_QUINT16] = 2,       [TF_HALF] = 2,            [TF_BFLOAT16] = 2,
      [TF_INT32] = 4,         [TF_UINT32] = 4,          [TF_QINT32] = 4,
      [TF_FLOAT] = 4,         [TF_INT64] = 8,           [TF_UINT64] = 8,
      [TF_DOUBLE] = 8,        [TF_COMPLEX64] = 8,       [TF_COMPLEX128] = 16,
  };
  return (size_t)type < sizeof SIZES ? SIZES[type] : 0;
}

/* -1 if the sizes are not a shape, or if their product overflows. */
static int64_t count_elements(const int64_t* sizes, int rank) {
  if (rank < 0 || rank > MOST_AXES || (rank && !sizes)) return -1;
  int64_t count = 1;
  for (int axis = 0; axis < rank; axis++) {
    if (sizes[axis] < 0 || __builtin_mul_overflow(count, sizes[axis], &count)) return -1;
  }
  return count;
}

/* Types with no fixed size always fit, as in TensorFlow. They are checked when they are read. */
static bool fits(TF_DataType type, int64_t count, size_t length) {
  size_t size = TF_DataTypeSize(type);
  return count >= 0 && length <= PTRDIFF_MAX && (!size || (uint64_t)count <= length / size);
}

/* False, with nothing changed, if memory runs out. */
static bool set_shape(TF_Tensor* tensor, const int64_t* sizes, int rank, int64_t count) {
  size_t length = (size_t)rank * sizeof *sizes;
  int64_t* copy = rank <= INLINE_AXES ? tensor->inline_sizes : malloc(length);
  if (!copy) return false;
  if (rank) memcpy(copy, sizes, length);
  if (tensor->sizes != tensor->inline_sizes) free(tensor->sizes);
  tensor->sizes = copy;
  tensor->rank = rank;
  tensor->count = count;
  return true;
}

/* The argument is the number of strings that the data starts with. */
static void free_own(void* data, size_t length, void* strings) {
  TF_TString* cells = data;
  for (size_t index = 0; index < (uintptr_t)strings && index < length / sizeof *cells; index++) {
    TF_TString_Dealloc(cells + index);
  }
  free(data);
}

static void release(Storage* storage) {
  if (atomic_fetch_sub(&storage->references, 1) > 1) return;
  if (storage->deallocator) storage->deallocator(storage->data, storage->length, storage->argument);
  free(storage);
}

/* Takes over the data, even if it fails. */
static TF_Tensor* wrap(TF_DataType type, const int64_t* sizes, int rank, void* data, size_t length,
                       Deallocator deallocator, void* argument) {
  int64_t count = count_elements(sizes, rank);
  TF_Tensor* tensor = calloc(1, sizeof *tensor);
  Storage* storage = malloc(sizeof *storage);
  if (!tensor || !storage || (length && !data) || !fits(type, count, length) ||
      !set_shape(tensor, sizes, rank, count)) {
    free(tensor);
    free(storage);
    if (deallocator) deallocator(data, length, argument);
    return NULL;
  }
  *storage = (Storage){1, data, length, deallocator, argument};
  tensor->storage = storage;
  tensor->type = type;
  return tensor;
}

TF_Tensor* TF_AllocateTensor(TF_DataType type, const int64_t* dims, int num_dims, size_t len) {
  void* data;
  if (len > PTRDIFF_MAX || posix_memalign(&data, ALIGNMENT, len ? len : 1)) return NULL;
  uintptr_t strings = 0;
  if (type == TF_STRING) {
    memset(data, 0, len);
    strings = (uintptr_t)count_elements(dims, num_dims);
  }
  return wrap(type, dims, num_dims, data, len, free_own, (void*)strings);
}

TF_Tensor* TF_NewTensor(TF_DataType type, const int64_t* dims, int num_dims, void* data, size_t len,
                        Deallocator deallocator, void* deallocator_arg) {
  /* Strings stay in place, since a cell may point past itself. */
  if ((uintptr_t)data % ALIGNMENT == 0 || !TF_DataTypeSize(type)) {
    return wrap(type, dims, num_dims, data, len, deallocator, deallocator_arg);
  }
  TF_Tensor* tensor = TF_AllocateTensor(type, dims, num_dims, len);
  if (tensor) memcpy(tensor->storage->data, data, len);
  if (deallocator) deallocator(data, len, deallocator_arg);
  return tensor;
}

void TF_DeleteTensor(TF_Tensor* tensor) {
  if (!tensor) return;
  release(tensor->storage);
  if (tensor->sizes != tensor->inline_sizes) free(tensor->sizes);
  free(tensor);
}

TF_DataType TF_TensorType(const TF_Tensor* tensor) { return tensor ? tensor->type : 0; }

int TF_NumDims(const TF_Tensor* tensor) { return tensor ? tensor->rank : -1; }

int64_t TF_Dim(const TF_Tensor* tensor, int dim_index) {
  return dim_index >= 0 && dim_index < TF_NumDims(tensor) ? tensor->sizes[dim_index] : -1;
}

int64_t TF_TensorElementCount(const TF_Tensor* tensor) { return tensor ? tensor->count : 0; }

size_t TF_TensorByteSize(const TF_Tensor* tensor) { return tensor ? tensor->storage->length : 0; }

void* TF_TensorData(const TF_Tensor* tensor) { return tensor ? tensor->storage->data : NULL; }

bool TF_TensorIsAligned(const TF_Tensor* tensor) {
  return (uintptr_t)TF_TensorData(tensor) % ALIGNMENT == 0;
}

size_t TF_TensorDefaultAlignment(void) { return ALIGNMENT; }

void TF_SetShape(TF_Tensor* tensor, const int64_t* dims, int num_dims) {
  int64_t count = count_elements(dims, num_dims);
  if (tensor && count >= 0) set_shape(tensor, dims, num_dims, count);
}

TF_Tensor* TF_TensorMaybeMove(TF_Tensor* tensor) {
  if (!tensor || tensor->storage->deallocator != free_own) return NULL;
  return atomic_load(&tensor->storage->references) == 1 ? tensor : NULL;
}

void TF_TensorBitcastFrom(const TF_Tensor* from, TF_DataType type, TF_Tensor* to,
                          const int64_t* new_dims, int num_new_dims, TF_Status* status) {
  int64_t count = count_elements(new_dims, num_new_dims), before, after;
  if (!from || !to) {
    TF_SetStatus(status, TF_INVALID_ARGUMENT, "A tensor to bitcast is null.");
  } else if (!TF_DataTypeSize(from->type) || !TF_DataTypeSize(type)) {
    TF_SetStatus(status, TF_INVALID_ARGUMENT, "Only types of a fixed size can be bitcast.");
  } else if (count < 0 || __builtin_mul_overflow(count, TF_DataTypeSize(type), &after) ||
             __builtin_mul_overflow(from->count, TF_DataTypeSize(from->type), &before)) {
    TF_SetStatus(status, TF_INVALID_ARGUMENT, "A shape to bitcast is negative or too large.");
  } else if (before != after) {
    char message[128];
    snprintf(message, sizeof message,
             "A tensor of %" PRId64 " bytes cannot be bitcast to one of %" PRId64 ".", before,
             after);
    TF_SetStatus(status, TF_INVALID_ARGUMENT, message);
  } else if (!set_shape(to, new_dims, num_new_dims, count)) {
    TF_SetStatus(status, TF_RESOURCE_EXHAUSTED, "There is not enough memory for a shape.");
  } else {
    Storage* old = to->storage;
    atomic_fetch_add(&from->storage->references, 1);
    to->storage = from->storage;
    to->type = type;
    release(old);
    TF_SetStatus(status, TF_OK, "");
  }
}

/* How Python gives a client's tensor a new value, of any type. */
TF_CAPI_EXPORT void plait_swap_tensors(TF_Tensor* one, TF_Tensor* other) {
  TF_Tensor kept = *one;
  *one = *other;
  *other = kept;
  if (one->rank <= INLINE_AXES) one->sizes = one->inline_sizes;
  if (other->rank <= INLINE_AXES) other->sizes = other->inline_sizes;
}
