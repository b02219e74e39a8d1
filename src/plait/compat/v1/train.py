"""Version 1's `tf.train`: optimizers, decays, checkpoints, input pipelines and training loops."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.example_protos import (
        BytesList as BytesList,
        Example as Example,
        Feature as Feature,
        FeatureList as FeatureList,
        FeatureLists as FeatureLists,
        Features as Features,
        FloatList as FloatList,
        Int64List as Int64List,
        SequenceExample as SequenceExample,
    )
    from plait._src.api.protos import (
        ClusterDef as ClusterDef,
        JobDef as JobDef,
        SaverDef as SaverDef,
    )
    from plait._src.api.summaries.file_writer import summary_iterator as summary_iterator
    from plait._src.api.training.coordinator import (
        Coordinator as Coordinator,
        LooperThread as LooperThread,
    )
    from plait._src.api.training.moving_averages import (
        ExponentialMovingAverage as ExponentialMovingAverage,
    )
    from plait._src.api.v1.clusters import (
        ClusterSpec as ClusterSpec,
        replica_device_setter as replica_device_setter,
    )
    from plait._src.api.v1.decays import (
        cosine_decay as cosine_decay,
        cosine_decay_restarts as cosine_decay_restarts,
        exponential_decay as exponential_decay,
        inverse_time_decay as inverse_time_decay,
        linear_cosine_decay as linear_cosine_decay,
        natural_exp_decay as natural_exp_decay,
        noisy_linear_cosine_decay as noisy_linear_cosine_decay,
        piecewise_constant as piecewise_constant,
        piecewise_constant as piecewise_constant_decay,
        polynomial_decay as polynomial_decay,
    )
    from plait._src.api.v1.global_steps import (
        assert_global_step as assert_global_step,
        create_global_step as create_global_step,
        get_global_step as get_global_step,
        get_or_create_global_step as get_or_create_global_step,
        global_step as global_step,
    )
    from plait._src.api.v1.inputs.batches import (
        batch as batch,
        batch_join as batch_join,
        maybe_batch as maybe_batch,
        maybe_batch_join as maybe_batch_join,
        maybe_shuffle_batch as maybe_shuffle_batch,
        maybe_shuffle_batch_join as maybe_shuffle_batch_join,
        shuffle_batch as shuffle_batch,
        shuffle_batch_join as shuffle_batch_join,
    )
    from plait._src.api.v1.inputs.producers import (
        input_producer as input_producer,
        limit_epochs as limit_epochs,
        match_filenames_once as match_filenames_once,
        range_input_producer as range_input_producer,
        slice_input_producer as slice_input_producer,
        string_input_producer as string_input_producer,
    )
    from plait._src.api.v1.monitored.hooks import (
        FeedFnHook as FeedFnHook,
        FinalOpsHook as FinalOpsHook,
        GlobalStepWaiterHook as GlobalStepWaiterHook,
        LoggingTensorHook as LoggingTensorHook,
        NanLossDuringTrainingError as NanLossDuringTrainingError,
        NanTensorHook as NanTensorHook,
        SecondOrStepTimer as SecondOrStepTimer,
        SessionRunArgs as SessionRunArgs,
        SessionRunContext as SessionRunContext,
        SessionRunHook as SessionRunHook,
        SessionRunValues as SessionRunValues,
        StopAtStepHook as StopAtStepHook,
    )
    from plait._src.api.v1.monitored.scaffold import (
        ChiefSessionCreator as ChiefSessionCreator,
        Scaffold as Scaffold,
        SessionCreator as SessionCreator,
        WorkerSessionCreator as WorkerSessionCreator,
    )
    from plait._src.api.v1.monitored.session_manager import (
        SessionManager as SessionManager,
    )
    from plait._src.api.v1.monitored.sessions import (
        MonitoredSession as MonitoredSession,
        MonitoredTrainingSession as MonitoredTrainingSession,
        SingularMonitoredSession as SingularMonitoredSession,
    )
    from plait._src.api.v1.monitored.supervisor import (
        Supervisor as Supervisor,
        basic_train_loop as basic_train_loop,
    )
    from plait._src.api.v1.monitored.writing_hooks import (
        CheckpointSaverHook as CheckpointSaverHook,
        CheckpointSaverListener as CheckpointSaverListener,
        ProfilerHook as ProfilerHook,
        StepCounterHook as StepCounterHook,
        SummarySaverHook as SummarySaverHook,
    )
    from plait._src.api.v1.optimizer import (
        Optimizer as Optimizer,
    )
    from plait._src.api.v1.optimizers import (
        AdagradOptimizer as AdagradOptimizer,
        AdamOptimizer as AdamOptimizer,
        GradientDescentOptimizer as GradientDescentOptimizer,
        MomentumOptimizer as MomentumOptimizer,
        RMSPropOptimizer as RMSPropOptimizer,
    )
    from plait._src.api.v1.rarer_optimizers import (
        AdadeltaOptimizer as AdadeltaOptimizer,
        AdagradDAOptimizer as AdagradDAOptimizer,
        FtrlOptimizer as FtrlOptimizer,
        ProximalAdagradOptimizer as ProximalAdagradOptimizer,
        ProximalGradientDescentOptimizer as ProximalGradientDescentOptimizer,
    )
    from plait._src.frontend.queue_runners import (
        QueueRunner as QueueRunner,
        add_queue_runner as add_queue_runner,
        start_queue_runners as start_queue_runners,
    )
    from plait._src.saving.checkpoint_manager import CheckpointManager as CheckpointManager
    from plait._src.saving.checkpoint_readers import (
        NewCheckpointReader as NewCheckpointReader,
        list_variables as list_variables,
        load_checkpoint as load_checkpoint,
        load_variable as load_variable,
    )
    from plait._src.saving.checkpoint_state import (
        checkpoint_exists as checkpoint_exists,
        checkpoints_iterator as checkpoints_iterator,
        generate_checkpoint_state_proto as generate_checkpoint_state_proto,
        get_checkpoint_mtimes as get_checkpoint_mtimes,
        get_checkpoint_state as get_checkpoint_state,
        latest_checkpoint as latest_checkpoint,
        remove_checkpoint as remove_checkpoint,
        update_checkpoint_state as update_checkpoint_state,
    )
    from plait._src.saving.checkpoints import (
        CheckpointOptions as CheckpointOptions,
        CheckpointV1 as Checkpoint,
    )
    from plait._src.saving.meta_graph_writing import (
        export_meta_graph as export_meta_graph,
        write_graph as write_graph,
    )
    from plait._src.saving.meta_graphs import (
        import_meta_graph as import_meta_graph,
    )
    from plait._src.saving.saver import (
        Saver as Saver,
    )
    from plait._src.saving.warm_starts import (
        init_from_checkpoint as init_from_checkpoint,
        warm_start as warm_start,
    )
    from plait.compat.v1 import queue_runner as queue_runner

export(globals())
