package dev.freshet.serving.monitor;

import dev.freshet.definition.FeatureSpec;
import dev.freshet.definition.Signature;
import dev.freshet.engine.control.ControlRecord;
import dev.freshet.engine.control.Distribution;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import dev.freshet.kafka.control.ControlLog;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.store.value.ValueType;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Detects drift: compares the features of each scorer's latest scores with a reference that the deployment keeps. */
public final class Drift {
    /** The most rows that a reference is made from. */
    public static final int REFERENCE_ROWS = 5000;

    /** With fewer rows, chance alone would pass for drift. */
    private static final int LEAST_ROWS = 200;

    private static final int LONGEST_ORIGIN = 200;

    /**
     * A scorer's features.
     *
     * @param since when the oldest of the rows was scored
     * @param reference where that is from, if there is one
     * @param replaced what an undo would bring back, if anything
     */
    public record Report(
            String scorer,
            int rows,
            @Nullable String since,
            @Nullable String reference,
            @Nullable String replaced,
            List<OfFeature> features) {}

    /**
     * One feature.
     *
     * @param missing the share of the rows without a value
     * @param psi null without a reference, or with too few rows
     */
    public record OfFeature(
            String name,
            String type,
            double missing,
            @Nullable Double psi,
            Distribution latest,
            @Nullable Distribution reference) {}

    private final ScoreLog log;
    private final ControlLog control;

    Drift(ScoreLog log, ControlLog control) {
        this.log = log;
        this.control = control;
    }

    public Report of(String name) {
        ScorerPlan scorer = log.scorer(name);
        List<SampledScore> rows = log.sampleOf(scorer);
        ControlRecord.Referenced reference = control.state().references().get(name);
        List<OfFeature> features = new ArrayList<>();
        for (FeatureSpec feature : scorer.inputs()) {
            List<@Nullable Object> values = columnOf(rows, features.size());
            Distribution before =
                    reference == null ? null : reference.features().get(feature.name());
            Distribution latest = before == null ? Distribution.of(values) : before.counting(values);
            features.add(new OfFeature(
                    feature.name(),
                    Signature.typeOf(feature.expression()),
                    latest.missing(),
                    before == null || rows.size() < LEAST_ROWS ? null : latest.driftFrom(before),
                    latest,
                    before));
        }
        return new Report(
                name,
                rows.size(),
                rows.isEmpty()
                        ? null
                        : Instant.ofEpochMilli(rows.get(rows.size() - 1).at()).toString(),
                reference == null || reference.features().isEmpty() ? null : reference.origin(),
                Optional.ofNullable(control.state().replaced().get(name))
                        .map(ControlRecord.Referenced::origin)
                        .orElse(null),
                features);
    }

    /** Takes the scores that were written in a period as the reference. */
    public Report referToPeriod(String name, Instant from, Instant to) {
        if (!from.isBefore(to)) {
            throw RequestException.badInput("'from' must be before 'to'");
        }
        ScorerPlan scorer = log.scorer(name);
        List<SampledScore> rows = log.between(scorer, from, to, REFERENCE_ROWS);
        if (rows.isEmpty()) {
            throw RequestException.badInput(
                    "a reference needs " + LEAST_ROWS + " rows or more, but no score was written from " + from + " to "
                            + to + "; the period is of when they were scored, and not of the events' times");
        }
        Map<String, List<@Nullable Object>> columns = new LinkedHashMap<>();
        scorer.inputs().forEach(feature -> columns.put(feature.name(), columnOf(rows, columns.size())));
        return refer(
                name,
                "the scores from " + from.truncatedTo(ChronoUnit.SECONDS) + " to " + to.truncatedTo(ChronoUnit.SECONDS),
                columns);
    }

    /** Takes the values in a JSON object, which has an array for each of some features, as the reference. */
    public Report referToColumns(String name, String origin, byte[] json) {
        if (origin.isBlank() || origin.length() > LONGEST_ORIGIN) {
            throw RequestException.badInput("'origin' needs from 1 to " + LONGEST_ORIGIN + " characters");
        }
        Map<String, ValueType> types = log.scorer(name).inputs().stream()
                .collect(Collectors.toMap(
                        FeatureSpec::name, feature -> feature.expression().type()));
        Map<String, List<@Nullable Object>> columns = new LinkedHashMap<>();
        SampledScore.parse(json).properties().forEach(column -> {
            ValueType type = types.get(column.getKey());
            if (type == null) {
                throw RequestException.badInput(Messages.unknown("feature", column.getKey(), types.keySet()));
            }
            try {
                columns.put(
                        column.getKey(),
                        column.getValue()
                                .valueStream()
                                .<@Nullable Object>map(value -> Observations.of(type, value))
                                .toList());
            } catch (RequestException refused) {
                throw refused.at("feature '" + column.getKey() + "'");
            }
        });
        return refer(name, origin, columns);
    }

    /** Brings back the reference that the last change has replaced. That is a change too. */
    public Report undo(String name) {
        ControlRecord.Referenced replaced =
                control.state().replaced().get(log.scorer(name).name());
        if (replaced == null) {
            throw RequestException.badInput("scorer '" + name + "' has never had a reference");
        }
        control.append(replaced);
        return of(name);
    }

    private Report refer(String name, String origin, Map<String, List<@Nullable Object>> columns) {
        int rows = columns.values().stream().mapToInt(List::size).min().orElse(0);
        if (rows < LEAST_ROWS) {
            throw RequestException.badInput("a reference needs " + LEAST_ROWS + " rows or more, but there are " + rows
                    + " in " + Messages.printable(origin));
        }
        control.append(new ControlRecord.Referenced(
                name,
                origin,
                columns.entrySet().stream()
                        .collect(Collectors.toMap(Map.Entry::getKey, column -> Distribution.of(column.getValue())))));
        return of(name);
    }

    private static List<@Nullable Object> columnOf(List<SampledScore> rows, int feature) {
        return rows.stream()
                .<@Nullable Object>map(row -> row.observations().get(feature))
                .toList();
    }
}
