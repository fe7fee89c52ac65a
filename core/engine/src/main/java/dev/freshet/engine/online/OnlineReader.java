package dev.freshet.engine.online;

import static java.util.Objects.requireNonNull;

import dev.freshet.decoding.Event;
import dev.freshet.definition.FeatureSpec;
import dev.freshet.definition.ServiceSpec;
import dev.freshet.definition.Warnings;
import dev.freshet.engine.control.InForce;
import dev.freshet.engine.event.Partitions;
import dev.freshet.engine.stage.StageContext;
import dev.freshet.engine.time.SourcePartition;
import dev.freshet.engine.time.Token;
import dev.freshet.error.RequestException;
import dev.freshet.planner.Lookup;
import dev.freshet.planner.Plan;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.planner.Selection;
import dev.freshet.planner.SourcePlan;
import dev.freshet.planner.Trigger;
import dev.freshet.store.timeline.Ties;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.Values;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Turns a read into {@link KeyRequest}s, and their responses into rows of features. It is safe for many threads. */
public final class OnlineReader {
    private static final int MOST_CACHED_PLANS = 1000;
    private static final int MOST_LINKED_KEYS = 20_000;

    /** Gets the response to each request, in order, from whichever instance has its partition. */
    public interface Fetcher {
        List<KeyResponse> fetch(List<KeyRequest> requests);
    }

    /** A row whose stored values are still to be fetched. Nothing is fetched for an optional key that is absent. */
    public static final class Pending {
        private final Selection selection;
        private final @Nullable Object[] inputs;
        private final Function<Lookup, byte @Nullable []> keys;
        private final long time;
        private final KeyRequest.@Nullable ScoredEvent event;

        /** The lookup of each request of this round. Those of a linked one follow each other. */
        private final List<Lookup> requested = new ArrayList<>(2);

        private Warnings warnings = Warnings.NONE;
        private int linked;
        private boolean stale;
        private boolean readsState;
        private long lag = FeatureRow.UNKNOWN_LAG;

        private Pending(
                Selection selection,
                @Nullable Object[] inputs,
                Function<Lookup, byte @Nullable []> keys,
                long time,
                KeyRequest.@Nullable ScoredEvent event) {
            this.selection = selection;
            this.inputs = inputs;
            this.keys = keys;
            this.time = time;
            this.event = event;
        }
    }

    private final StageContext context;
    private final Plan plan;
    private final LocalReplicas replicas;
    private final Map<String, ReadPlan> services = new HashMap<>();
    private final Map<ScorerPlan, ReadPlan> scorers = new ConcurrentHashMap<>();
    private final Map<List<String>, ReadPlan> lists = new ConcurrentHashMap<>();

    public OnlineReader(StageContext context, LocalReplicas replicas) {
        this.context = context;
        this.plan = context.plan();
        this.replicas = replicas;
        plan.services().forEach(service -> services.put(service.name(), planOf(plan, service)));
    }

    private static ReadPlan planOf(Plan pipeline, ServiceSpec service) {
        return new ReadPlan(pipeline, service.features(), pipeline.rolesOf(service), pipeline.optionalKeysOf(service));
    }

    public InForce inForce() {
        return replicas.inForce();
    }

    long now() {
        return context.now();
    }

    /** That of a scorer's service, in the scorer's revision. */
    ReadPlan planFor(ScorerPlan scorer) {
        return scorers.computeIfAbsent(
                scorer, any -> planOf(scorer.pipeline(), scorer.pipeline().service(scorer.service())));
    }

    public ReadPlan planFor(String service) {
        return requireNonNull(services.get(plan.service(service).name()));
    }

    public ReadPlan planFor(List<String> features) {
        if (lists.size() > MOST_CACHED_PLANS) {
            lists.clear();
        }
        return lists.computeIfAbsent(features.stream().distinct().toList(), names -> {
            List<FeatureSpec> chosen = names.stream().map(plan::feature).toList();
            return new ReadPlan(plan, chosen, plan.rolesOf(chosen), Set.of());
        });
    }

    /** A token that a caller has given, which must be of this deployment. */
    public Token tokenOf(String text) {
        Token token = Token.decode(text);
        Set<SourcePartition> known = new HashSet<>();
        plan.topicSources().forEach(source -> known.addAll(context.topics().partitionsOf(source)));
        if (!known.containsAll(token.nextOffsets().keySet())) {
            throw RequestException.badInput("the token is from another deployment");
        }
        return token;
    }

    /** The row for the keys and fields of a JSON object, as of an instant. */
    public Pending rowFor(ReadPlan base, byte[] entity, long time) {
        ReadPlan readPlan = base.within(inForce()).forObject(entity);
        @Nullable Object[] inputs = readPlan.inputsFrom(entity);
        Function<String, @Nullable Object> given = readPlan.keysFrom(entity);
        Pending row = new Pending(readPlan.selection(), inputs, lookup -> lookup.keyOf(given, inputs), time, null);
        row.warnings = readPlan.unread();
        return row;
    }

    /** The features of some events, each of which counts in its own whether or not it has been stored. */
    public List<FeatureRow> read(ScorerPlan scorer, List<IncomingEvent> events, Fetcher fetcher) {
        return read(scorer.source(), scorer.selection(), events, fetcher);
    }

    private List<FeatureRow> read(SourcePlan source, Selection selection, List<IncomingEvent> events, Fetcher fetcher) {
        Trigger enricher = source.enricher();
        List<FeatureRow> enriched =
                enricher == null ? null : read(enricher.source(), enricher.selection(), events, fetcher);
        List<Pending> rows = new ArrayList<>(events.size());
        for (int i = 0; i < events.size(); i++) {
            rows.add(rowFor(source, selection, events.get(i), enriched == null ? null : enriched.get(i)));
        }
        return read(rows, fetcher);
    }

    private static Pending rowFor(
            SourcePlan source, Selection selection, IncomingEvent arrival, @Nullable FeatureRow enriched) {
        Event event = arrival.event();
        Warnings.Kind outage = enriched == null ? null : enriched.warnings().outage();
        byte[] columns = enriched == null ? event.cells() : Values.encode(enriched.values());
        Cells cells = new Cells().moveTo(columns, 0);
        Object id = event.id();
        Pending row = new Pending(
                selection,
                selection.inputsOf(cells),
                lookup -> lookup.keyOf(cells),
                event.time(),
                new KeyRequest.ScoredEvent(
                        source.index(),
                        id == null ? Ties.last() : Ties.ofId(id),
                        columns,
                        outage == Warnings.Kind.UNAVAILABLE ? Token.NOTHING : arrival.recorded()));
        if (enriched != null) {
            row.stale = enriched.stale();
            row.lag = enriched.lagMillis();
            // The enriched columns are unreliable, and any stored value may have been looked up by one of them.
            if (outage != null) {
                warn(row, selection.featuresWith(any -> true), outage);
            }
        }
        return row;
    }

    /** The features of some rows. The fetcher is called once, and once more for each foreign key in a chain. */
    public List<FeatureRow> read(List<Pending> rows, Fetcher fetcher) {
        // Taken first, so that a slow fetch is not counted as lag.
        long now = context.now();
        int linked = 0;
        List<byte[]> keys = new ArrayList<>(1);
        for (int round = 0, lastRound = 0; round <= lastRound; round++) {
            List<KeyRequest> requests = new ArrayList<>(rows.size());
            for (Pending row : rows) {
                lastRound = Math.max(lastRound, addRequests(row, round, keys, requests));
                linked += row.linked;
                if (linked > MOST_LINKED_KEYS) {
                    throw new RequestException(
                            RequestException.Kind.TOO_LARGE,
                            "the call's rows have more than the limit of " + MOST_LINKED_KEYS
                                    + " linked keys; ask for fewer rows");
                }
            }
            Iterator<KeyResponse> responses = fetcher.fetch(requests).iterator();
            for (Pending row : rows) {
                for (int i = 0, link = 0; i < row.requested.size(); i++) {
                    Lookup lookup = row.requested.get(i);
                    link = i > 0 && row.requested.get(i - 1) == lookup ? link + 1 : 0;
                    take(row, lookup, link, responses.next(), now);
                }
            }
        }
        List<FeatureRow> read = new ArrayList<>(rows.size());
        long size = 0;
        for (Pending row : rows) {
            FeatureRow finished = finish(row);
            size = FeatureRow.grow(size, finished.values());
            read.add(finished);
        }
        return read;
    }

    /** Adds a row's requests of one round, and returns its last round. {@code keys} is room to work in. */
    private int addRequests(Pending row, int round, List<byte[]> keys, List<KeyRequest> requests) {
        int lastRound = 0;
        row.requested.clear();
        row.linked = 0;
        for (Lookup lookup : row.selection.lookups()) {
            lastRound = Math.max(lastRound, lookup.round());
            byte[] key = lookup.round() == round ? row.keys.apply(lookup) : null;
            if (key != null) {
                keys.clear();
                lookup.makeRoom(row.inputs, lookup.addKeys(key, keys));
                row.linked += lookup.isLinked() ? keys.size() : 0;
                for (int link = 0; link < keys.size(); link++) {
                    requests.add(ask(row, lookup, keys.get(link)));
                }
            }
        }
        return lastRound;
    }

    private KeyRequest ask(Pending row, Lookup lookup, byte[] key) {
        int owner = Partitions.of(key, context.partitions());
        row.requested.add(lookup);
        return new KeyRequest(
                lookup.isEverywhere() ? replicas.anyRunning(owner) : owner, key, row.time, lookup.reads(), row.event);
    }

    private void take(Pending row, Lookup lookup, int link, KeyResponse response, long now) {
        row.readsState = true;
        if (response instanceof KeyResponse.Found found) {
            lookup.put(row.inputs, link, found.values());
            takeStatus(row, lookup, found, now);
        } else if (response instanceof KeyResponse.TooEarly early) {
            throw tooEarly(row, early.horizon());
        } else {
            for (Lookup.Read read : lookup.reads()) {
                warn(row, row.selection.featuresOn(lookup, read.timeline().source()), Warnings.Kind.UNAVAILABLE);
            }
        }
    }

    private static void takeStatus(Pending row, Lookup lookup, KeyResponse.Found found, long now) {
        row.stale |= found.stale();
        for (int i = 0; i < lookup.reads().size(); i++) {
            SourcePlan source = lookup.reads().get(i).timeline().source();
            long behind = Math.max(0, now - found.caughtUpAt()[i]);
            row.lag = Math.max(row.lag, behind);
            if (behind > source.maxLag()) {
                warn(row, row.selection.featuresOn(lookup, source), Warnings.Kind.LAGGING);
            }
        }
        int[] warming = row.selection.warming(lookup, row.time, source -> found.startOf(lookup, source));
        row.warnings = warming.length == 0 ? row.warnings : row.warnings.with(warming, Warnings.Kind.WARMING);
    }

    private static void warn(Pending row, IntStream features, Warnings.Kind kind) {
        features.forEach(feature -> row.warnings = row.warnings.with(feature, kind));
    }

    private static FeatureRow finish(Pending row) {
        @Nullable Object[] values = row.selection.evaluate(row.inputs);
        // A default stands in for a value that is missing, never for one that is unknown.
        for (int i = 0; i < row.warnings.kinds().size(); i++) {
            Warnings.Kind kind = row.warnings.kinds().get(i);
            values[i] = kind == Warnings.Kind.UNAVAILABLE || kind == Warnings.Kind.BACKFILLING ? null : values[i];
        }
        return new FeatureRow(
                values,
                row.selection.withThoseOfInputs(row.warnings, row.inputs, values),
                row.stale,
                row.readsState ? row.lag : Math.max(0, row.lag));
    }

    private RequestException tooEarly(Pending row, long horizon) {
        long earliest = Math.max(
                horizon,
                replicas.horizonOf(
                        row.selection.sourcesRead().mapToInt(SourcePlan::index).toArray()));
        return RequestException.badInput("the events for " + Instant.ofEpochMilli(row.time)
                + " are no longer kept; the earliest instant that works is " + Instant.ofEpochMilli(earliest));
    }
}
