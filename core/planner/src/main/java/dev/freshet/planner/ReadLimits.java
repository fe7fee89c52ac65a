package dev.freshet.planner;

import static java.util.Objects.requireNonNull;

import dev.freshet.store.aggregate.Aggregate;
import dev.freshet.store.timeline.OverBudgetException;
import dev.freshet.store.timeline.ReadBudget;
import java.util.List;
import java.util.stream.Collectors;

/** Words the refusal of a read that would cost too much. */
public final class ReadLimits {
    private static final int MOST_NAMED = 3;

    private ReadLimits() {}

    /** The features, the limit and the remedy. */
    public static String explain(Plan plan, OverBudgetException over) {
        String features = plan.features().stream()
                .filter(feature -> plan.select(List.of(feature)).lookups().stream()
                        .flatMap(lookup -> lookup.reads().stream())
                        .anyMatch(read -> over.concerns(read.query())))
                .limit(MOST_NAMED)
                .map(feature -> "'" + feature.name() + "'")
                .collect(Collectors.joining(", "));
        return "reading " + (features.isEmpty() ? "what is looked up" : features)
                + (over.isOfMemory()
                        ? " would hold more than the limit of " + (ReadBudget.MOST_HELD >> 20)
                                + " MiB of values for one key; "
                        : " would go through more than the limit of " + (ReadBudget.MOST_SCANNED >> 20)
                                + " MiB of stored events; ask for fewer entities, or ")
                + "use " + remedyFor(over.aggregate());
    }

    private static String remedyFor(Aggregate aggregate) {
        return switch (aggregate.kind()) {
            case DISTINCT -> "approximateDistinct or a shorter window";
            case SINCE -> remedyFor(requireNonNull(aggregate.inner()));
            case SEQUENCES -> "a shorter window or narrower steps";
            case TOP, COUNTS, ENTROPY, SUM_BY, MEAN_BY -> "a shorter window or an input with fewer values";
            case LAST_N, LAST_DISTINCT, FIRST_N, LARGEST, SMALLEST ->
                aggregate.parameter() > Aggregate.LONGEST_LIST
                        ? "a narrower bound for the join"
                        : "a shorter list or a shorter window";
            default -> "a shorter window or a resolution, or build a new version if the aggregate was added in place";
        };
    }
}
