from tests.ops.harness import Record, Scenario

NUMBERS = {"component_types": ["int32"]}


def filled(ops, queue, *columns):
    ops.QueueEnqueueManyV2(queue, list(columns))
    ops.QueueCloseV2(queue)
    return queue


def in_order(ops, rows):
    queue = ops.FIFOQueueV2(shapes=[[]], **NUMBERS)
    ops.QueueEnqueueV2(queue, [7])
    before = ops.QueueIsClosedV2(queue)
    size = ops.QueueSizeV2(filled(ops, queue, rows))
    first = ops.QueueDequeueV2(queue, **NUMBERS)
    pair = ops.QueueDequeueManyV2(queue, 2, **NUMBERS)
    rest = ops.QueueDequeueUpToV2(queue, 2, **NUMBERS)
    return [before, size, *first, *pair, *rest, ops.QueueIsClosedV2(queue)]


def padded(ops, row):
    queue = ops.PaddingFIFOQueueV2(shapes=[[None]], **NUMBERS)
    ops.QueueEnqueueV2(queue, [row])
    return ops.QueueDequeueManyV2(filled(ops, queue, [[3]]), 2, **NUMBERS)


def shuffled(ops, rows):
    queue = filled(ops, ops.RandomShuffleQueueV2(shapes=[[]], seed=1, **NUMBERS), rows)
    return [ops.TopKV2(*ops.QueueDequeueManyV2(queue, 3, **NUMBERS), 3)[0]]


def ranked(ops, rows):
    queue = ops.PriorityQueueV2(shapes=[[]], **NUMBERS)
    filled(ops, queue, ops.Cast(-rows, DstT="int64"), rows)
    return ops.QueueDequeueManyV2(queue, 3, component_types=["int64", "int32"])[1:]


def chosen(ops, index):
    queues = [filled(ops, ops.FIFOQueueV2(**NUMBERS), rows) for rows in ([4], [5, 6])]
    return [ops.QueueSizeV2(ops.ChooseQueue(index, queues))]


RECORDS = [
    Record(
        "FIFOQueueV2",
        also=[
            *["QueueEnqueueV2", "QueueEnqueueManyV2", "QueueCloseV2", "QueueSizeV2"],
            *["QueueDequeueV2", "QueueDequeueManyV2", "QueueDequeueUpToV2", "QueueIsClosedV2"],
        ],
        scenarios=[
            Scenario(in_order, [[1, 2, 3]], gives=[False, 4, 7, [1, 2], [3], True]),
            Scenario(in_order, [[1]], raises="OutOfRangeError"),
        ],
    ),
    Record("PaddingFIFOQueueV2", scenarios=[Scenario(padded, [[1, 2]], gives=[[[1, 2], [3, 0]]])]),
    Record("RandomShuffleQueueV2", scenarios=[Scenario(shuffled, [[1, 2, 3]], gives=[[3, 2, 1]])]),
    Record("PriorityQueueV2", scenarios=[Scenario(ranked, [[2, 3, 1]], gives=[[3, 2, 1]])]),
    Record(
        "ChooseQueue",
        scenarios=[
            Scenario(chosen, [1], gives=[2]),
            Scenario(chosen, [2], raises="InvalidArgumentError"),
        ],
    ),
]
