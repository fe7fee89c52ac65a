package dev.freshet.engine.route;

import dev.freshet.decoding.Event;
import dev.freshet.engine.time.PolicyTime;
import dev.freshet.engine.time.SourcePartition;
import dev.freshet.planner.ScorerPlan;
import java.util.function.BooleanSupplier;

/**
 * Decides the events of users' topics as route reads them. Route sends an event on, and commits past it, only once its
 * decision is in Kafka or has been left to the score stage. So a crash can repeat a decision, and never lose one.
 */
public interface PromptScoring {
    PromptScoring NONE = new PromptScoring() {
        @Override
        public boolean covers(ScorerPlan scorer) {
            return false;
        }

        @Override
        public BooleanSupplier decide(
                ScorerPlan scorer, Event event, PolicyTime time, SourcePartition partition, long offset) {
            return () -> false;
        }
    };

    boolean covers(ScorerPlan scorer);

    /** Starts deciding an event. The result waits a bounded time, and tells whether Kafka has the decision. */
    BooleanSupplier decide(ScorerPlan scorer, Event event, PolicyTime time, SourcePartition partition, long offset);
}
