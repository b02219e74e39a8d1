/* The TF_TString functions as symbols, for callers that cannot use inline ones. cppflow tests
 * this file's guard by name. */
#ifndef TENSORFLOW_C_TF_TSTRING_H_
#define TENSORFLOW_C_TF_TSTRING_H_

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_tensor.h"
#include "tensorflow/core/platform/ctstring.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Makes raw memory the empty string. */
TF_CAPI_EXPORT void TF_StringInit(TF_TString* string);
TF_CAPI_EXPORT void TF_StringDealloc(TF_TString* string);

/* Leaves the string as it was if there is not enough memory. */
TF_CAPI_EXPORT void TF_StringCopy(TF_TString* string, const char* text, size_t size);
/* The text is not copied, so it must outlive the string. */
TF_CAPI_EXPORT void TF_StringAssignView(TF_TString* string, const char* text, size_t size);

TF_CAPI_EXPORT const char* TF_StringGetDataPointer(const TF_TString* string);
TF_CAPI_EXPORT size_t TF_StringGetSize(const TF_TString* string);
TF_CAPI_EXPORT size_t TF_StringGetCapacity(const TF_TString* string);
TF_CAPI_EXPORT TF_TString_Type TF_StringGetType(const TF_TString* string);

#ifdef __cplusplus
}
#endif

#endif
