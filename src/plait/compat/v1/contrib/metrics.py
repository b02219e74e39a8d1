"""`tf.contrib.metrics`."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.contrib.metrics import (
        accuracy as accuracy,
        aggregate_metric_map as aggregate_metric_map,
        aggregate_metrics as aggregate_metrics,
        f1_score as f1_score,
        precision_at_recall as precision_at_recall,
        recall_at_precision as recall_at_precision,
        sparse_recall_at_top_k as sparse_recall_at_top_k,
        streaming_accuracy as streaming_accuracy,
        streaming_auc as streaming_auc,
        streaming_curve_points as streaming_curve_points,
        streaming_false_negative_rate as streaming_false_negative_rate,
        streaming_false_negative_rate_at_thresholds as streaming_false_negative_rate_at_thresholds,
        streaming_false_negatives as streaming_false_negatives,
        streaming_false_negatives_at_thresholds as streaming_false_negatives_at_thresholds,
        streaming_false_positive_rate as streaming_false_positive_rate,
        streaming_false_positive_rate_at_thresholds as streaming_false_positive_rate_at_thresholds,
        streaming_false_positives as streaming_false_positives,
        streaming_false_positives_at_thresholds as streaming_false_positives_at_thresholds,
        streaming_mean_absolute_error as streaming_mean_absolute_error,
        streaming_mean_cosine_distance as streaming_mean_cosine_distance,
        streaming_mean_iou as streaming_mean_iou,
        streaming_mean_relative_error as streaming_mean_relative_error,
        streaming_mean_squared_error as streaming_mean_squared_error,
        streaming_precision as streaming_precision,
        streaming_precision_at_thresholds as streaming_precision_at_thresholds,
        streaming_recall as streaming_recall,
        streaming_recall_at_k as streaming_recall_at_k,
        streaming_recall_at_thresholds as streaming_recall_at_thresholds,
        streaming_root_mean_squared_error as streaming_root_mean_squared_error,
        streaming_sensitivity_at_specificity as streaming_sensitivity_at_specificity,
        streaming_sparse_average_precision_at_k as streaming_sparse_average_precision_at_k,
        streaming_sparse_average_precision_at_top_k as streaming_sparse_average_precision_at_top_k,
        streaming_sparse_precision_at_k as streaming_sparse_precision_at_k,
        streaming_sparse_precision_at_top_k as streaming_sparse_precision_at_top_k,
        streaming_sparse_recall_at_k as streaming_sparse_recall_at_k,
        streaming_specificity_at_sensitivity as streaming_specificity_at_sensitivity,
        streaming_true_negatives as streaming_true_negatives,
        streaming_true_negatives_at_thresholds as streaming_true_negatives_at_thresholds,
        streaming_true_positives as streaming_true_positives,
        streaming_true_positives_at_thresholds as streaming_true_positives_at_thresholds,
    )
    from plait._src.api.contrib.sample_metrics import (
        cohen_kappa as cohen_kappa,
        count as count,
        streaming_concat as streaming_concat,
        streaming_covariance as streaming_covariance,
        streaming_pearson_correlation as streaming_pearson_correlation,
    )
    from plait._src.api.sets import (
        difference as set_difference,
        intersection as set_intersection,
        size as set_size,
        union as set_union,
    )
    from plait._src.api.v1.counting import (
        confusion_matrix as confusion_matrix,
    )
    from plait._src.api.v1.metrics.means import (
        mean as streaming_mean,
        mean_tensor as streaming_mean_tensor,
        percentage_below as streaming_percentage_less,
    )

export(globals())
