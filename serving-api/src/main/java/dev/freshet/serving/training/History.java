package dev.freshet.serving.training;

import dev.freshet.kafka.control.Inspection;
import dev.freshet.offline.replay.Replay;
import dev.freshet.planner.SourcePlan;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The events that a training set is made from. */
public interface History {

    /** The deployment that has them, or null if they are in files. */
    @Nullable
    Inspection deployment();

    /** Gives a replay the events of some sources, and says what they lack. */
    void read(Replay replay, List<SourcePlan> sources, Consumer<String> warnings);
}
