#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "tensorflow/c/tf_buffer.h"

static void free_copy(void* data, size_t length) {
  (void)length;
  free(data);
}

TF_Buffer* TF_NewBuffer(void) { return calloc(1, sizeof(TF_Buffer)); }

TF_Buffer* TF_NewBufferFromString(const void* proto, size_t proto_len) {
  if ((proto_len && !proto) || proto_len > PTRDIFF_MAX) return NULL;
  TF_Buffer* buffer = TF_NewBuffer();
  void* copy = malloc(proto_len ? proto_len : 1);
  if (!buffer || !copy) {
    free(buffer);
    free(copy);
    return NULL;
  }
  if (proto_len) memcpy(copy, proto, proto_len);
  *buffer = (TF_Buffer){copy, proto_len, free_copy};
  return buffer;
}

void TF_DeleteBuffer(TF_Buffer* buffer) {
  if (!buffer) return;
  if (buffer->data_deallocator) buffer->data_deallocator((void*)buffer->data, buffer->length);
  free(buffer);
}

TF_Buffer TF_GetBuffer(TF_Buffer* buffer) { return buffer ? *buffer : (TF_Buffer){0}; }
