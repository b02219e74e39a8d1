#include "tensorflow/c/c_api.h"

const char* TF_Version(void) { return "2.22.0"; }
