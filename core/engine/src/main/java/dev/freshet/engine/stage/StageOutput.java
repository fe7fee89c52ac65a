package dev.freshet.engine.stage;

import dev.freshet.engine.progress.Report;
import dev.freshet.engine.time.SourcePartition;
import dev.freshet.planner.ScorerPlan;
import org.jspecify.annotations.Nullable;

/** Where a stage's output goes. All of it joins the transaction of the stage's input. */
public interface StageOutput {
    /** The largest record on our own topics. It leaves room around the largest event. */
    int LARGEST_RECORD = 8 << 20;

    /** To a partition of the next stage, which for the last is admit. */
    void forward(int partition, byte[] envelope);

    /** To the progress log, with the offsets that this transaction's envelopes get. */
    void report(Report report);

    void publishScore(ScorerPlan scorer, byte[] key, byte[] json);

    /** To the decisions topic, in place of a prompt decision. */
    void publishDecision(ScorerPlan scorer, byte[] key, byte[] json);

    /** A null value is a tombstone. */
    void publish(String publication, byte[] key, byte @Nullable [] json);

    /** The same two for Kafka Connect, by the name of the scorer or publication. */
    void publishForConnect(boolean score, String name, byte[] key, byte @Nullable [] json);

    void publishDeadLetter(byte[] json);

    /** Keeps a record of a partition of a user's topic. */
    void archive(SourcePartition from, byte[] record);
}
