package dev.freshet.offline.replay;

import dev.freshet.pipeline.control.Erasures;
import dev.freshet.pipeline.error.RequestException;
import dev.freshet.pipeline.plan.Lookup;
import dev.freshet.pipeline.plan.Selection;
import dev.freshet.pipeline.plan.SourcePlan;
import dev.freshet.pipeline.plan.TimelinePlan;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Answers questions in the order of time. Before each, the timelines are given the events that are known by then, and
 * no others. Threads share the keys.
 */
final class Pass implements AutoCloseable {
    private static final int STEPS_AT_ONCE = 8192;
    private static final int BYTES_AT_ONCE = 8 << 20;
    private static final int MOST_THREADS = 8;

    /** The events of one source, for the timelines that are read. */
    private static final class Feed {
        final List<TimelinePlan> timelines;
        final Iterator<Fact> rest;

        @Nullable
        Fact next;

        Feed(List<TimelinePlan> timelines, Iterator<Fact> facts) {
            this.timelines = timelines;
            rest = facts;
            next = rest.hasNext() ? rest.next() : null;
        }
    }

    private final List<Lookup> lookups;
    private final List<Feed> feeds;
    private final List<Shard> shards;
    private final Consumer<List<Question>> receiver;
    private final List<Consumer<Shard>> steps = new ArrayList<>();
    private final List<Question> asked = new ArrayList<>();
    private long bytes;

    /** A pass whose receiver is given the answered questions in order, some at a time. */
    Pass(
            Selection selection,
            Function<SourcePlan, Facts> sources,
            Erasures erasures,
            boolean followsArrivals,
            Consumer<List<Question>> receiver) {
        this.receiver = receiver;
        lookups = selection.lookups().stream()
                .sorted(Comparator.comparingInt(Lookup::round))
                .toList();
        List<TimelinePlan> read = lookups.stream()
                .flatMap(lookup -> lookup.reads().stream())
                .map(Lookup.Read::timeline)
                .distinct()
                .toList();
        feeds = selection
                .sourcesRead()
                .map(source -> new Feed(
                        read.stream()
                                .filter(timeline -> timeline.source() == source)
                                .toList(),
                        sources.apply(source).iterator()))
                .toList();
        // A key that is itself looked up needs the answer before it.
        int count = lookups.stream().anyMatch(lookup -> lookup.round() > 0)
                ? 1
                : Math.min(MOST_THREADS, Runtime.getRuntime().availableProcessors());
        shards = IntStream.range(0, count)
                .mapToObj(index -> new Shard(index, count, erasures, followsArrivals))
                .toList();
    }

    void ask(Question question) {
        for (Feed feed : feeds) {
            for (Fact next = feed.next; next != null && next.known() <= question.fact.known(); next = feed.next) {
                Fact fact = next;
                feed.next = feed.rest.hasNext() ? feed.rest.next() : null;
                add(fact, shard -> {
                    for (TimelinePlan timeline : feed.timelines) {
                        shard.add(timeline, fact);
                    }
                });
            }
        }
        asked.add(question);
        // Its answers will take room too.
        bytes += 64L * question.inputs.length;
        add(question.fact, shard -> answer(shard, question));
    }

    private void answer(Shard shard, Question question) {
        try {
            for (Lookup lookup : lookups) {
                shard.answer(question, lookup);
            }
        } catch (RequestException failure) {
            question.failure = failure.getMessage();
        }
    }

    private void add(Fact fact, Consumer<Shard> step) {
        steps.add(step);
        bytes += fact.cells().length;
        if (steps.size() == STEPS_AT_ONCE || bytes > BYTES_AT_ONCE) {
            flush();
        }
    }

    /** Answers all that has been asked. */
    void flush() {
        shards.parallelStream().forEach(shard -> steps.forEach(step -> step.accept(shard)));
        receiver.accept(List.copyOf(asked));
        steps.clear();
        asked.clear();
        bytes = 0;
    }

    @Override
    public void close() {
        shards.forEach(Shard::close);
    }
}
