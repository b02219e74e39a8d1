/* Another path at which TensorFlow has kept its strings. */
#include "tensorflow/core/platform/ctstring.h"
