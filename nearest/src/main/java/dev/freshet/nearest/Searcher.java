package dev.freshet.nearest;

import static java.util.Objects.requireNonNull;

import dev.freshet.definition.FeatureSpec;
import dev.freshet.definition.IndexSpec;
import dev.freshet.definition.Warnings;
import dev.freshet.engine.control.InForce;
import dev.freshet.engine.online.FeatureRow;
import dev.freshet.engine.online.OnlineReader;
import dev.freshet.engine.online.ReadPlan;
import dev.freshet.engine.stage.StageContext;
import dev.freshet.error.RequestException;
import dev.freshet.nearest.graph.Vectors;
import dev.freshet.planner.IndexPlan;
import dev.freshet.planner.Plan;
import dev.freshet.store.value.Values;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Turns a call into a {@link Search}, and the instances' answers into neighbours. It is safe for many threads. */
public final class Searcher {
    private static final int USUAL_TOP = 10;
    private static final int USUAL_BREADTH = 100;
    private static final int MOST_BREADTH = 10_000;

    /**
     * A search as its caller sent it, still unchecked.
     *
     * @param filter a JSON object
     */
    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    public record Request(
            String index,
            float[] vector,
            @Nullable Long top,
            @Nullable Long breadth,
            byte[] filter) {}

    /** Where a ranker's candidates come from. */
    public record Retrieval(IndexPlan index, ReadPlan query, int count) {}

    private final StageContext context;
    private final Plan plan;
    private final OnlineReader reader;
    private final Map<String, Retrieval> retrievals = new HashMap<>();
    /** By index, the last state of the revisions in which its table was whole. */
    private final Map<String, InForce> wholeIn = new ConcurrentHashMap<>();

    public Searcher(StageContext context, OnlineReader reader) {
        this.context = context;
        this.reader = reader;
        plan = context.plan();
        for (IndexPlan index : plan.indexes()) {
            for (IndexSpec.Retrieval spec : index.spec().retrievals()) {
                ReadPlan query =
                        new ReadPlan(plan, List.of(spec.query()), plan.rolesOf(plan.service(spec.ranker())), Set.of());
                retrievals.put(spec.ranker(), new Retrieval(index, query, spec.count()));
            }
        }
    }

    public Neighbours nearest(Request request, Search.Scatter scatter) {
        IndexPlan index = plan.index(request.index());
        requireFit(index, request.vector());
        return find(
                index,
                new Search(
                        IndexedTable.of(index),
                        request.vector(),
                        within("top", request.top(), USUAL_TOP, IndexSpec.MOST_NEIGHBOURS),
                        within("breadth", request.breadth(), USUAL_BREADTH, MOST_BREADTH),
                        Filters.read(index, request.filter())),
                scatter);
    }

    private static void requireFit(IndexPlan index, float[] vector) {
        if (vector.length != index.dimension()) {
            throw RequestException.badInput("'vector' has " + vector.length + " numbers, but those of index '"
                    + index.name() + "' have " + index.dimension());
        }
        for (float number : vector) {
            if (!Float.isFinite(number)) {
                throw RequestException.badInput("'vector' has a number that is not a finite float");
            }
        }
        if (!Vectors.hasScore(index.spec().metric(), vector)) {
            throw RequestException.badInput("'vector' is all zeros, so it has no cosine");
        }
    }

    private static int within(String field, @Nullable Long given, int usual, int most) {
        if (given != null && (given < 1 || given > most)) {
            throw RequestException.badInput("'" + field + "' must be from 1 to " + most);
        }
        return given == null ? usual : given.intValue();
    }

    /** Where a ranker's candidates come from. It refuses a scorer that must be given them. */
    public Retrieval retrievalOf(String ranker) {
        Retrieval retrieval = retrievals.get(plan.scorer(ranker).name());
        if (retrieval == null) {
            throw RequestException.badInput(
                    "'candidates' is required, but missing, and '" + ranker + "' takes none from an index");
        }
        return retrieval;
    }

    /** The candidates of a ranker, given the keys and fields that they share. There are none if those give no embedding. */
    public Neighbours retrieve(
            Retrieval retrieval, byte[] shared, byte[] filter, OnlineReader.Fetcher fetcher, Search.Scatter scatter) {

        IndexPlan index = retrieval.index();
        Map<Integer, Set<Object>> conditions = Filters.read(index, filter);
        FeatureRow row = reader.read(List.of(reader.rowFor(retrieval.query(), shared, context.now())), fetcher)
                .get(0);
        Warnings.Kind status = row.warnings().statusOf(0, row.values()[0]);
        if (status == Warnings.Kind.UNAVAILABLE || status == Warnings.Kind.BACKFILLING) {
            throw RequestException.tryAgain(
                    "'" + retrieval.query().selection().names().get(0) + "', which finds the candidates, is " + status
                            + "; try again");
        }
        return row.values()[0] instanceof float[] vector
                        && Vectors.hasScore(index.spec().metric(), vector)
                ? find(
                        index,
                        new Search(
                                IndexedTable.of(index),
                                vector,
                                retrieval.count(),
                                Math.max(USUAL_BREADTH, 2 * retrieval.count()),
                                conditions),
                        scatter)
                : new Neighbours(List.of(), row.lagMillis());
    }

    private Neighbours find(IndexPlan index, Search search, Search.Scatter scatter) {
        requireWhole(index);
        // Taken first, so that a slow search is not counted as lag.
        long now = context.now();
        long lag = 0;
        List<Search.Hit> hits = new ArrayList<>();
        for (Search.Answer answer : scatter.ask(search)) {
            hits.addAll(answer.hits());
            lag = Math.max(lag, now - answer.caughtUpAt());
        }
        List<Neighbours.Neighbour> nearest = new ArrayList<>();
        for (Search.Hit hit : search.bestOf(hits)) {
            @Nullable Object[] parts = Values.decode(hit.key(), index.key().size());
            Map<String, Object> key = new LinkedHashMap<>();
            for (int part = 0; part < parts.length; part++) {
                key.put(index.key().get(part), requireNonNull(parts[part]));
            }
            nearest.add(new Neighbours.Neighbour(key, hit.score()));
        }
        return new Neighbours(nearest, lag);
    }

    private void requireWhole(IndexPlan index) {
        InForce inForce = reader.inForce();
        if (inForce.equals(wholeIn.get(index.name()))) {
            return;
        }
        for (FeatureSpec column : index.spec().columns()) {
            InForce.State state = inForce.stateOf(plan, column);
            if (state != InForce.State.WHOLE) {
                throw RequestException.tryAgain(
                        "index '" + index.name() + "' needs the column '" + column.name() + "', which "
                                + (state == InForce.State.DROPPED
                                        ? "a later revision has dropped"
                                        : "is new and not whole yet; 'freshet status' shows the backfill"));
            }
        }
        wholeIn.put(index.name(), inForce);
    }
}
