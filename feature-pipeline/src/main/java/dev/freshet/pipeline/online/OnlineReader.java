package dev.freshet.pipeline.online;

import static java.util.Objects.requireNonNull;

import dev.freshet.pipeline.decoding.Event;
import dev.freshet.pipeline.definition.Warnings;
import dev.freshet.pipeline.error.RequestException;
import dev.freshet.pipeline.kafka.Token;
import dev.freshet.pipeline.plan.Lookup;
import dev.freshet.pipeline.plan.Plan;
import dev.freshet.pipeline.plan.ScorerPlan;
import dev.freshet.pipeline.plan.Selection;
import dev.freshet.pipeline.plan.SourcePlan;
import dev.freshet.pipeline.stage.Partitions;
import dev.freshet.pipeline.stage.StageContext;
import dev.freshet.store.timeline.Ties;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.Values;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Turns requests into questions about keys, and the answers into rows of features. It is safe for many threads. */
public final class OnlineReader {
    private static final int MOST_CACHED_PLANS = 1000;

    /** Gets an answer to each question, in order, from wherever its partition is. */
    public interface Fetcher {
        List<Answer> fetch(List<Ask> asks);
    }

    /** A row that waits for its answers. An optional key that is absent has no question. */
    public static final class Pending {
        private final Selection selection;
        private final @Nullable Object[] inputs;
        private final List<Lookup> lookups = new ArrayList<>(2);
        private final List<Ask> asks = new ArrayList<>(2);

        private Pending(Selection selection, @Nullable Object[] inputs) {
            this.selection = selection;
            this.inputs = inputs;
        }
    }

    private final StageContext context;
    private final Plan plan;
    private final LocalReplicas replicas;
    private final Map<String, ReadPlan> services = new HashMap<>();
    private final Map<List<String>, ReadPlan> lists = new ConcurrentHashMap<>();

    public OnlineReader(StageContext context, LocalReplicas replicas) {
        this.context = context;
        this.plan = context.plan();
        this.replicas = replicas;
        plan.services()
                .forEach(service -> services.put(
                        service.name(), new ReadPlan(plan, service.features(), plan.optionalKeysOf(service))));
    }

    public ReadPlan planFor(String service) {
        return requireNonNull(services.get(plan.service(service).name()));
    }

    public ReadPlan planFor(List<String> features) {
        if (lists.size() > MOST_CACHED_PLANS) {
            lists.clear();
        }
        return lists.computeIfAbsent(
                features.stream().distinct().toList(),
                names -> new ReadPlan(plan, names.stream().map(plan::feature).toList(), Set.of()));
    }

    /** A token that a caller has given, which must be of this deployment. */
    public Token tokenOf(String text) {
        Token token = Token.decode(text);
        for (TopicPartition partition : token.nextOffsets().keySet()) {
            if (plan.sources().stream()
                    .noneMatch(source -> context.topics().partitionsOf(source).contains(partition))) {
                throw RequestException.badInput("the token is from another deployment");
            }
        }
        return token;
    }

    /** The row for the keys and fields of a JSON object, as of an instant. */
    public Pending rowFor(ReadPlan readPlan, byte[] entity, long time) {
        return pending(readPlan.selection(), readPlan.inputsFrom(entity), readPlan.keysFrom(entity), time, null);
    }

    /**
     * The row for an event, which counts in it whether or not it has been stored.
     *
     * @param recorded where Kafka has the event, or nothing
     */
    public Pending rowFor(ScorerPlan scorer, Event event, Token recorded) {
        Selection selection = scorer.selection();
        Cells cells = new Cells().moveTo(event.cells(), 0);
        @Nullable Object[] inputs = selection.newInputs();
        for (int i = 0; i < selection.fields().size(); i++) {
            inputs[i] = Values.read(cells.at(selection.fields().get(i).column()));
        }
        Object id = event.id();
        Ask.InHand inHand = new Ask.InHand(
                scorer.source().index(), id == null ? Ties.last() : Ties.ofId(id), event.cells(), recorded);
        return pending(selection, inputs, lookup -> lookup.keyOf(cells), event.time(), inHand);
    }

    /** The features of some rows, with one call of the fetcher. */
    public List<FeatureRow> read(List<Pending> rows, Fetcher fetcher) {
        // Taken first, so that a slow fetch is not counted as lag.
        long now = context.clock().getAsLong();
        List<Ask> asks = new ArrayList<>(rows.size());
        rows.forEach(row -> asks.addAll(row.asks));
        Iterator<Answer> answers = fetcher.fetch(asks).iterator();
        List<FeatureRow> read = new ArrayList<>(rows.size());
        long size = 0;
        for (Pending row : rows) {
            FeatureRow finished = finish(row, answers, now);
            size = FeatureRow.grow(size, finished.values());
            read.add(finished);
        }
        return read;
    }

    private Pending pending(
            Selection selection,
            @Nullable Object[] inputs,
            Function<Lookup, byte @Nullable []> keys,
            long time,
            Ask.@Nullable InHand event) {
        Pending row = new Pending(selection, inputs);
        for (Lookup lookup : selection.lookups()) {
            byte[] key = keys.apply(lookup);
            if (key != null) {
                row.lookups.add(lookup);
                row.asks.add(new Ask(Partitions.of(key, context.partitions()), key, time, lookup.reads(), event));
            }
        }
        return row;
    }

    private FeatureRow finish(Pending row, Iterator<Answer> answers, long now) {
        Warnings warnings = Warnings.NONE;
        boolean stale = false;
        long lag = row.lookups.isEmpty() ? 0 : FeatureRow.UNKNOWN_LAG;
        for (Lookup lookup : row.lookups) {
            Answer answer = answers.next();
            if (answer.kind() == Answer.Kind.TOO_EARLY) {
                throw tooEarly(row, answer.times()[0]);
            }
            stale |= answer.kind() == Answer.Kind.STALE;
            System.arraycopy(answer.values(), 0, row.inputs, lookup.firstInput(), answer.values().length);
            for (int i = 0; i < lookup.reads().size(); i++) {
                SourcePlan source =
                        plan.sources().get(lookup.reads().get(i).timeline().sourceIndex());
                long behind = answer.isAbsent() ? FeatureRow.UNKNOWN_LAG : Math.max(0, now - answer.times()[i]);
                lag = Math.max(lag, behind);
                if (answer.isAbsent() || behind > source.spec().maxLag()) {
                    for (int feature : row.selection.featuresOn(lookup, source).toArray()) {
                        warnings = warnings.with(
                                feature, answer.isAbsent() ? Warnings.Kind.UNAVAILABLE : Warnings.Kind.LAGGING);
                    }
                }
            }
        }
        @Nullable Object[] values = row.selection.evaluate(row.inputs);
        // A default stands in for a value that is missing, never for one that is unknown.
        warnings.byFeature()
                .forEach((feature, kind) ->
                        values[feature] = kind == Warnings.Kind.UNAVAILABLE ? null : values[feature]);
        return new FeatureRow(values, warnings, stale, lag);
    }

    private RequestException tooEarly(Pending row, long horizon) {
        long earliest =
                Math.max(horizon, replicas.horizonOf(row.selection.sourcesRead().toArray()));
        return RequestException.badInput(
                "the events for " + Instant.ofEpochMilli(row.asks.get(0).time())
                        + " are no longer kept; the earliest instant that works is " + Instant.ofEpochMilli(earliest));
    }
}
