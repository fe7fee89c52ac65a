package dev.freshet.engine.control;

import dev.freshet.engine.time.Progress;
import dev.freshet.planner.FormatOneManifest;
import dev.freshet.planner.Plan;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the stages need to know of the control topic. It is safe for many threads. */
public interface ControlView {
    /** As last seen. */
    TopicAssignment assignment();

    /** One that is sure to hold for every record that has been fetched so far. It waits if it cannot tell. */
    TopicAssignment confirmedAssignment();

    /** The same, or null where that would wait. */
    default @Nullable TopicAssignment confirmedAtOnce() {
        return confirmedAssignment();
    }

    Erasures erasures();

    /** As last seen. */
    default InForce inForce(Plan plan) {
        return assignment().standing().inForce(plan);
    }

    /** For a pipeline without a deployment: it publishes everything, and has watched its sources from their beginning.
     */
    static ControlView alone() {
        Version only = new Version(
                0,
                "",
                1,
                Progress.NEVER,
                0,
                new FormatOneManifest(0, Map.of(), Map.of(), Map.of(), Map.of()),
                Map.of());
        TopicAssignment assignment = new TopicAssignment(
                only, List.of(new Versions.Handover(0, 0, Map.of())), Map.of(), Set.of(), Standing.ALONE);
        Erasures erasures = new Erasures();
        return new ControlView() {
            @Override
            public TopicAssignment assignment() {
                return assignment;
            }

            @Override
            public TopicAssignment confirmedAssignment() {
                return assignment;
            }

            @Override
            public Erasures erasures() {
                return erasures;
            }
        };
    }
}
