package dev.freshet.engine.decision;

import dev.freshet.definition.ScorerSpec;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One version of a scorer's thresholds and rules. It is safe for many threads. */
public interface Policy {
    /** The version of what the pipeline defines. */
    int FIRST = 1;

    /** A rule that holds and counts. */
    record Fired(String name, String decision, boolean overrules) {}

    /**
     * What the rules make of an event, each list in their order.
     *
     * @param inShadow those that hold, but decide nothing
     * @param undecided those that cannot tell, as when a value is missing, and so do not hold
     */
    record Findings(List<Fired> fired, List<String> inShadow, List<String> undecided) {
        public static final Findings NONE = new Findings(List.of(), List.of(), List.of());
    }

    int version();

    /** In rising order, the first from negative infinity. They also say which decision is graver than which. */
    List<ScorerSpec.Threshold> thresholds();

    /** Those for the scores of one model. */
    default List<ScorerSpec.Threshold> thresholdsOf(String model) {
        return thresholds();
    }

    /** The event has all the features that its scorer reads. */
    Findings test(Candidate event, @Nullable Double score);

    /** Whether the shadow model of this name decides an event, in the place of the live one. */
    default boolean rollsOut(String model, Candidate event) {
        return false;
    }
}
