package dev.freshet.engine;

import dev.freshet.decoding.Formats;
import dev.freshet.engine.admit.AdmitStage;
import dev.freshet.engine.control.ControlView;
import dev.freshet.engine.control.InForce;
import dev.freshet.engine.decision.Models;
import dev.freshet.engine.keep.KeepStage;
import dev.freshet.engine.online.LocalStages;
import dev.freshet.engine.progress.ProgressTracker;
import dev.freshet.engine.route.PromptScoring;
import dev.freshet.engine.route.RouteStage;
import dev.freshet.engine.score.ScoreStage;
import dev.freshet.engine.stage.Stage;
import dev.freshet.engine.stage.StageContext;
import dev.freshet.engine.stage.StageCounters;
import dev.freshet.engine.stage.StageOutput;
import dev.freshet.store.state.OrderedReader;
import dev.freshet.store.state.OrderedStore;

/**
 * One instance's engine. A runtime asks it for the stage of each partition that it is given, feeds that its input, and
 * commits its output and its store together.
 *
 * <pre>
 * source topics -> route --by event id--> admit --by entity key--> keep --by event--> score -> scores topic
 * </pre>
 *
 * @param progress moves as the runtime reads the progress log to it
 * @param local the stages that have started and not stopped, for reads
 */
public record Engine(
        StageContext context,
        Models models,
        Formats formats,
        ControlView control,
        StageCounters counters,
        ProgressTracker progress,
        LocalStages local) {
    /**
     * A stage that has started.
     *
     * @param stop takes it out of the local stages
     */
    public record Started<S>(S stage, Runnable stop) {}

    /** @param standbysAnswer whether reads may be answered from stores whose stage runs elsewhere */
    public Engine(StageContext context, Models models, Formats formats, ControlView control, boolean standbysAnswer) {
        this(
                context,
                models,
                formats,
                control,
                standbysAnswer,
                new ProgressTracker(context.plan(), context.topics(), context.partitions(), control::assignment));
    }

    private Engine(
            StageContext context,
            Models models,
            Formats formats,
            ControlView control,
            boolean standbysAnswer,
            ProgressTracker progress) {
        this(
                context,
                models,
                formats,
                control,
                new StageCounters(context.plan()),
                progress,
                new LocalStages(context, control, progress, standbysAnswer));
    }

    /** As last seen. */
    public InForce inForce() {
        return control.inForce(context.plan());
    }

    public Started<RouteStage> startRoute(int partition, PromptScoring prompt, StageOutput output) {
        RouteStage stage =
                new RouteStage(context, control, formats, progress, prompt, models.policies(), partition, output);
        return new Started<>(stage, local.add(partition, stage));
    }

    /** For this and the next two, {@code committed} is the store as other threads may see it. */
    public Started<Stage> startAdmit(int partition, OrderedStore store, OrderedReader committed, StageOutput output) {
        AdmitStage stage = new AdmitStage(context, control, models, counters, progress, partition, store, output);
        return new Started<>(stage, local.add(partition, stage, committed));
    }

    public Started<Stage> startKeep(int partition, OrderedStore store, OrderedReader committed, StageOutput output) {
        KeepStage stage = new KeepStage(context, control, progress, partition, store, output);
        Runnable remove = local.add(partition, stage, committed);
        return new Started<>(stage, () -> {
            remove.run();
            stage.releaseHeap();
        });
    }

    public Started<Stage> startScore(int partition, OrderedStore store, OrderedReader committed, StageOutput output) {
        return new Started<>(new ScoreStage(context, control, models, counters, partition, store, output), () -> {});
    }
}
