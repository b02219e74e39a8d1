"""The number of elements in an eager input from which compiled code repays loading it."""

_BY_SIZE = {
    1 << 12: (
        "NonMaxSuppressionV2 NonMaxSuppressionV3 NonMaxSuppressionV5 CombinedNonMaxSuppression"
    ),
    1 << 14: (
        "Conv2D Conv2DBackpropInput Conv2DBackpropFilter DepthwiseConv2dNative "
        "DepthwiseConv2dNativeBackpropInput DepthwiseConv2dNativeBackpropFilter "
        "MaxPool MaxPoolGrad AvgPool AvgPoolGrad Softplus Elu Selu Lgamma Digamma "
        "Conv3D Conv3DBackpropInputV2 Conv3DBackpropFilterV2 MaxPool3D MaxPool3DGrad AvgPool3D "
        "AvgPool3DGrad LRN LRNGrad SparseTensorDenseMatMul Unique "
        "CropAndResize CropAndResizeGradImage CropAndResizeGradBoxes MaxPoolWithArgmax "
        "Dilation2D Dilation2DBackpropInput Dilation2DBackpropFilter "
        "ResizeBilinearGrad ResizeBicubicGrad ResizeNearestNeighborGrad"
    ),
    1 << 16: (
        "MatMul BatchMatMul BatchMatMulV2 FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3 "
        "Softmax LogSoftmax Sigmoid Tanh Erf Exp Log "
        "SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits "
        "RGBToHSV HSVToRGB AdjustHue AdjustSaturation AdjustContrastv2 "
        "ScaleAndTranslate ScaleAndTranslateGrad"
    ),
    1 << 18: (
        "Add AddV2 Sub Mul RealDiv Maximum Minimum SquaredDifference Square Sqrt Rsqrt "
        "BiasAdd BiasAddGrad Relu ReluGrad Relu6 LeakyRelu TanhGrad SigmoidGrad Sum Mean Max Min "
        "Cumsum Cumprod TopKV2 ResizeBilinear ResizeBicubic "
        "UnsortedSegmentSum UnsortedSegmentMax SegmentSum SegmentMean SegmentMax"
    ),
}
LARGE_SIZES = {name: size for size, names in _BY_SIZE.items() for name in names.split()}
