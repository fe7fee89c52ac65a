package dev.freshet.pipeline.online;

import static java.util.Objects.requireNonNull;

import dev.freshet.pipeline.decoding.Event;
import dev.freshet.pipeline.error.RequestException;
import dev.freshet.pipeline.kafka.Token;
import dev.freshet.pipeline.plan.Lookup;
import dev.freshet.pipeline.plan.Plan;
import dev.freshet.pipeline.plan.ScorerPlan;
import dev.freshet.pipeline.plan.Selection;
import dev.freshet.pipeline.plan.SourcePlan;
import dev.freshet.pipeline.stage.KeepStage;
import dev.freshet.pipeline.stage.LocalStages;
import dev.freshet.pipeline.stage.Partitions;
import dev.freshet.pipeline.stage.StageContext;
import dev.freshet.pipeline.time.Progress;
import dev.freshet.pipeline.time.ProgressTable;
import dev.freshet.store.state.RecordReader;
import dev.freshet.store.state.StoreClosedException;
import dev.freshet.store.timeline.Ties;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.Values;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Reads features from the committed state of this instance's keep partitions. It is safe for many threads. */
public final class OnlineReader {
    private static final int MOST_CACHED_PLANS = 1000;

    /** Reads one lookup's values from the store that owns its key. */
    private interface Fetch {
        @Nullable
        Object[] from(Lookup lookup, RecordReader store, byte[] key);
    }

    private final StageContext context;
    private final Plan plan;
    private final LocalStages local;
    private final long startedAt;
    private final Map<String, ReadPlan> services = new HashMap<>();
    private final Map<List<String>, ReadPlan> lists = new ConcurrentHashMap<>();

    public OnlineReader(StageContext context, LocalStages local) {
        this.context = context;
        this.plan = context.plan();
        this.local = local;
        startedAt = context.clock().getAsLong();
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

    /** Whether it can answer for every key, and has counted all that the topics held when it started. */
    public boolean isReady() {
        return IntStream.range(0, local.partitions())
                .mapToObj(local::keeping)
                .allMatch(owner -> owner != null
                        && plan.sources().stream()
                                .allMatch(source -> owner.stage().caughtUpAt(source.index()) >= startedAt));
    }

    /** Waits until the token's events can be read, and are scored too if asked, or refuses to wait any longer. */
    public void await(Token token, boolean scored, Duration patience) {
        for (TopicPartition partition : token.nextOffsets().keySet()) {
            if (plan.sources().stream()
                    .noneMatch(source -> context.topics().partitionsOf(source).contains(partition))) {
                throw RequestException.badInput("the token is from another deployment");
            }
        }
        Predicate<ProgressTable> covers = progress -> progress.covers(token.nextOffsets());
        if (!local.await(() -> local.allKeeping(covers) && (!scored || local.allScoring(covers)), patience)) {
            throw RequestException.tryAgain(
                    "the token's events are not " + (scored ? "scored" : "visible") + " yet; try again");
        }
    }

    /** The features for the keys and fields of a JSON object, as of an instant. */
    public FeatureRow read(ReadPlan readPlan, byte[] entity, long time) {
        return row(
                readPlan.selection(),
                readPlan.inputsFrom(entity),
                readPlan.keysFrom(entity),
                time,
                (lookup, store, key) -> lookup.read(store, key, time));
    }

    /** The features for an event, which counts in them whether or not it has been stored. */
    public FeatureRow readFor(ScorerPlan scorer, Event event) {
        Selection selection = scorer.selection();
        Cells cells = new Cells().moveTo(event.cells(), 0);
        @Nullable Object[] inputs = selection.newInputs();
        for (int i = 0; i < selection.fields().size(); i++) {
            inputs[i] = Values.read(cells.at(selection.fields().get(i).column()));
        }
        Object id = event.id();
        byte[] tie = id == null ? Ties.last() : Ties.ofId(id);
        return row(
                selection,
                inputs,
                lookup -> lookup.keyOf(cells),
                event.time(),
                (lookup, store, key) ->
                        lookup.readFor(store, key, scorer.source().index(), event.time(), tie, cells));
    }

    private FeatureRow row(
            Selection selection,
            @Nullable Object[] inputs,
            Function<Lookup, byte @Nullable []> keys,
            long time,
            Fetch fetch) {
        long now = context.clock().getAsLong();
        long caughtUpAt = now;
        for (Lookup lookup : selection.lookups()) {
            byte[] key = keys.apply(lookup);
            if (key != null) {
                int partition = Partitions.of(key, local.partitions());
                LocalStages.Owned owner = local.keeping(partition);
                if (owner == null) {
                    throw unavailable(partition);
                }
                // Taken before the read, so that it never claims more than the values reflect.
                caughtUpAt = Math.min(caughtUpAt, caughtUpAt(owner.stage(), lookup));
                try {
                    @Nullable Object[] values = fetch.from(lookup, owner.committed(), key);
                    System.arraycopy(values, 0, inputs, lookup.firstInput(), values.length);
                } catch (StoreClosedException moved) {
                    throw unavailable(partition);
                }
                for (Lookup.Read read : lookup.reads()) {
                    if (time < owner.stage().horizonOf(read.timeline().sourceIndex())) {
                        throw tooEarly(selection, time);
                    }
                }
            }
        }
        return new FeatureRow(selection.evaluate(inputs), now - caughtUpAt);
    }

    private long caughtUpAt(KeepStage stage, Lookup lookup) {
        long least = Long.MAX_VALUE;
        for (Lookup.Read read : lookup.reads()) {
            SourcePlan source = plan.sources().get(read.timeline().sourceIndex());
            least = Math.min(least, stage.caughtUpAt(source.index()));
            if (least == Progress.NEVER) {
                throw RequestException.tryAgain(
                        "the source '" + source.name() + "' is still being read for the first time; try again");
            }
        }
        return least;
    }

    private static long horizon(LocalStages.Owned owner, IntStream sources) {
        return sources.mapToLong(owner.stage()::horizonOf).max().orElse(Progress.NEVER);
    }

    private RequestException tooEarly(Selection selection, long time) {
        long earliest = time;
        for (int partition = 0; partition < local.partitions(); partition++) {
            LocalStages.Owned owner = local.keeping(partition);
            earliest = owner == null ? earliest : Math.max(earliest, horizon(owner, selection.sourcesRead()));
        }
        return RequestException.badInput("the events for " + Instant.ofEpochMilli(time)
                + " are no longer kept; the earliest instant that works is " + Instant.ofEpochMilli(earliest));
    }

    private static RequestException unavailable(int partition) {
        return RequestException.tryAgain("partition " + partition + " is not running on this instance now; try again");
    }
}
