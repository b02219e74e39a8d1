"""In one process, TensorFlow and plait each run the model that the other saved."""

import numpy as np
import tensorflow

import plait

assert tensorflow.Tensor is not plait.Tensor
for library, folder in ((tensorflow, "model"), (plait, "model_of_tensorflow")):
    print(library.saved_model.load(folder)(np.load("x.npy"))["y"].numpy().tolist(), end=" ")
