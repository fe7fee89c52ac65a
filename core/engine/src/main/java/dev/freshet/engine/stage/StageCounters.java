package dev.freshet.engine.stage;

import dev.freshet.decoding.Json;
import dev.freshet.engine.event.DeadLetter;
import dev.freshet.engine.time.Progress;
import dev.freshet.planner.Plan;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.planner.SourcePlan;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * What this instance's stages have done since it started. Work that a failure rolls back is counted again. It is safe
 * for many threads.
 */
public final class StageCounters {
    /** One source's figures. An event's lateness is how far it is behind the newest before it, in milliseconds. */
    public static final class OfSource {
        public final LongAdder events = new LongAdder();
        public final LongAdder late = new LongAdder();
        public final LongAdder lateness = new LongAdder();

        /** Whoever samples it resets it. */
        public final LongAccumulator greatestLateness = new LongAccumulator(Math::max, 0);
    }

    /** One partition's count of a source's events, so that they meet no other thread's until a commit. */
    public static final class Tally {
        private final OfSource shared;
        private long newest = Progress.NEVER;
        private long events;
        private long late;
        private long lateness;
        private long greatestLateness;

        private Tally(OfSource shared) {
            this.shared = shared;
        }

        public void count(long time, long now, long watermark) {
            // After a restart only the watermark tells how far the source has come.
            long behind = Math.max(0, Math.max(newest, watermark - 1) - time);
            newest = Math.max(newest, Math.min(time, now));
            events++;
            late += time < watermark ? 1 : 0;
            lateness += behind;
            greatestLateness = Math.max(greatestLateness, behind);
        }

        public void publish() {
            shared.events.add(events);
            shared.late.add(late);
            shared.lateness.add(lateness);
            shared.greatestLateness.accumulate(greatestLateness);

            events = 0;
            late = 0;
            lateness = 0;
            greatestLateness = 0;
        }
    }

    /** What is counted: a source and a reason, or a scorer and a decision. */
    public record Kind(String subject, String outcome) {}

    private final List<OfSource> sources;
    private final Map<Kind, LongAdder> letters = new HashMap<>();
    private final Map<Kind, LongAdder> scores = new ConcurrentHashMap<>();

    public StageCounters(Plan plan) {
        sources = plan.sources().stream().map(source -> new OfSource()).toList();
        for (SourcePlan source : plan.sources()) {
            for (DeadLetter.Reason reason : EnumSet.complementOf(EnumSet.of(DeadLetter.Reason.REPLAYED))) {
                letters.put(new Kind(source.declared().name(), reason.name()), new LongAdder());
            }
        }
    }

    public OfSource of(SourcePlan source) {
        return sources.get(source.index());
    }

    public Tally tallyFor(SourcePlan source) {
        return new Tally(of(source));
    }

    /** Counts a dead letter, which starts with its source and its reason. */
    public void countLetter(byte[] letter) {
        Kind kind = Json.read(letter, in -> {
            in.nextToken();
            in.nextFieldName();
            String source = String.valueOf(in.nextTextValue());
            in.nextFieldName();
            return new Kind(source, String.valueOf(in.nextTextValue()));
        });
        Optional.ofNullable(letters.get(kind)).ifPresent(LongAdder::increment);
    }

    public void countScore(ScorerPlan scorer, @Nullable String decision) {
        scores.computeIfAbsent(
                        new Kind(scorer.name(), Objects.requireNonNullElse(decision, "none")), any -> new LongAdder())
                .increment();
    }

    public Map<Kind, LongAdder> letters() {
        return letters;
    }

    public Map<Kind, LongAdder> scores() {
        return scores;
    }
}
