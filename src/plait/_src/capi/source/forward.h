/* Passing a call on to the Python function of the same name. */
#ifndef PLAIT_FORWARD_H
#define PLAIT_FORWARD_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "tensorflow/c/tf_status.h"

/* Gives 0 and sets the status, if there is one, when Python cannot be reached. */
int64_t plait_forward(const char* name, TF_Status* status, const int64_t* words, size_t count);

static inline int64_t plait_bits(double value) {
  int64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

/* An argument as words: an integer or a pointer, a TF_Output or a TF_Input, and a float. */
#define W(value) ((int64_t)(intptr_t)(value))
#define PORT(port) W((port).oper), W((port).index)
#define REAL(value) plait_bits(value)

#define POINTER(word) ((void*)(intptr_t)(word))

#define FORWARD(status, ...)                                      \
  plait_forward(__func__, status, (const int64_t[]){__VA_ARGS__}, \
                sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t))
#define FORWARD_NOTHING(status) plait_forward(__func__, status, NULL, 0)

#endif
