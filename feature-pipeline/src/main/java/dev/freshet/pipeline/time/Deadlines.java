package dev.freshet.pipeline.time;

import dev.freshet.pipeline.plan.Plan;
import dev.freshet.pipeline.plan.ScorerPlan;
import dev.freshet.pipeline.plan.SourcePlan;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** One admit partition's view of time: which events are late, and each source's horizon. */
public final class Deadlines {
    private final Plan plan;
    private final List<Frontier> ofSources = new ArrayList<>();
    private final List<Frontier> ofScorers = new ArrayList<>();
    private final long[] horizons;
    private ProgressTable progress;

    /** Starts from what {@link #writeTo} wrote, or from nothing. */
    public Deadlines(Plan plan, SourceTopics topics, @Nullable ByteReader saved) {
        this.plan = plan;
        Timekeeping start = saved == null ? Timekeeping.start(plan.sources().size()) : Timekeeping.read(saved);
        progress = start.progress();
        horizons = start.horizons().stream().mapToLong(Long::longValue).toArray();
        for (SourcePlan source : plan.sources()) {
            // The horizon also waits for the sources that have yet to look this one up.
            Stream<SourcePlan> readers = plan.scorers().stream()
                    .filter(scorer -> scorer.awaited().contains(source))
                    .map(ScorerPlan::source);
            List<SourcePlan> awaited =
                    Stream.concat(Stream.of(source), readers).distinct().toList();
            ofSources.add(new Frontier(source, awaited, topics, Progress.NEVER));
        }
        for (ScorerPlan scorer : plan.scorers()) {
            ofScorers.add(new Frontier(
                    scorer.source(), scorer.awaited(), topics, saved == null ? Progress.NEVER : saved.readLong()));
        }
    }

    public void advance(TopicPartition partition, Progress newer) {
        progress = progress.advancedBy(partition, newer);
        for (SourcePlan source : plan.sources()) {
            Frontier frontier = ofSources.get(source.index());
            frontier.advance(progress);
            horizons[source.index()] = Math.max(horizons[source.index()], frontier.time() - 1 - source.history());
        }
        ofScorers.forEach(frontier -> frontier.advance(progress));
    }

    public Progress progressOf(TopicPartition partition) {
        return progress.of(partition);
    }

    public long horizonOf(SourcePlan source) {
        return horizons[source.index()];
    }

    /** The earliest time for which the scorer's features are still whole. */
    public long horizonOf(ScorerPlan scorer) {
        long latest = Progress.NEVER;
        for (SourcePlan source : scorer.awaited()) {
            latest = Math.max(latest, horizonOf(source));
        }
        return latest;
    }

    /** Whether a lookup for this time could already have been released. */
    public boolean isLate(ScorerPlan scorer, long time) {
        return time < ofScorers.get(scorer.index()).time();
    }

    public Timekeeping snapshot() {
        return new Timekeeping(progress, Arrays.stream(horizons).boxed().toList());
    }

    public void writeTo(ByteWriter out) {
        snapshot().writeTo(out);
        ofScorers.forEach(frontier -> out.writeLong(frontier.time()));
    }
}
