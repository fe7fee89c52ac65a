package dev.freshet.pipeline.stage;

import dev.freshet.pipeline.plan.ScorerPlan;

/** Where a stage's output goes. All of it joins the transaction of the stage's input. */
public interface Outlet {
    /** To a partition of the next stage. */
    void forward(int partition, byte[] envelope);

    void publishScore(ScorerPlan scorer, byte[] key, byte[] json);

    void publishDeadLetter(byte[] json);
}
