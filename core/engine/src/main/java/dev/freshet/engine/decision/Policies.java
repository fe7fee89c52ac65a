package dev.freshet.engine.decision;

import dev.freshet.engine.time.PolicyTime;
import dev.freshet.planner.ScorerPlan;

/** All that the engine knows of policies that are data. As it stands, each scorer has only its pipeline's. It is safe for many threads. */
public interface Policies {
    Policies OF_PIPELINE = new Policies() {};

    /** What an event that arrives at this wall time is decided as of. */
    default PolicyTime at(long now) {
        return PolicyTime.START;
    }

    /** Waits until it knows the changes that another instance may have known first. */
    default void await(PolicyTime time) {}

    /** It awaits that time. */
    default Policy of(ScorerPlan scorer, PolicyTime time) {
        return new PipelinePolicy(scorer);
    }

    /** Whether a scorer has been given rules, so that it can decide without a model. */
    default boolean hasRules(String scorer) {
        return false;
    }
}
