/* The inline string functions as symbols. A null string reads as empty, and cannot be changed. */
#include "tensorflow/c/tf_tstring.h"

static const TF_TString* or_empty(const TF_TString* string) {
  static const TF_TString empty;
  return string ? string : &empty;
}

void TF_StringInit(TF_TString* string) {
  if (string) TF_TString_Init(string);
}

void TF_StringDealloc(TF_TString* string) {
  if (string) TF_TString_Dealloc(string);
}

void TF_StringCopy(TF_TString* string, const char* text, size_t size) {
  if (string) TF_TString_Copy(string, text, text ? size : 0);
}

void TF_StringAssignView(TF_TString* string, const char* text, size_t size) {
  if (string) TF_TString_AssignView(string, text, text ? size : 0);
}

const char* TF_StringGetDataPointer(const TF_TString* string) {
  return TF_TString_GetDataPointer(or_empty(string));
}

size_t TF_StringGetSize(const TF_TString* string) { return TF_TString_GetSize(or_empty(string)); }

size_t TF_StringGetCapacity(const TF_TString* string) {
  return TF_TString_GetCapacity(or_empty(string));
}

TF_TString_Type TF_StringGetType(const TF_TString* string) {
  return TF_TString_GetType(or_empty(string));
}
