package dev.freshet.offline.training;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.freshet.definition.ColumnSpec;
import dev.freshet.definition.FeatureSpec;
import dev.freshet.definition.ServiceSpec;
import dev.freshet.definition.SourceSpec;
import dev.freshet.engine.control.Erasures;
import dev.freshet.engine.decision.LoggedValues;
import dev.freshet.error.RequestException;
import dev.freshet.files.EventSorter;
import dev.freshet.files.ProgressListener;
import dev.freshet.kafka.control.Inspection;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.offline.audit.LoggedScores;
import dev.freshet.offline.replay.Replay;
import dev.freshet.planner.Plan;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.planner.SourcePlan;
import dev.freshet.planner.Trigger;
import dev.freshet.store.value.ValueType;
import dev.freshet.store.value.Values;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Writes one row for each event of a service: its own columns, the features, and any labels. */
public final class TrainingSet {

    private final ServiceSpec service;
    private final SourcePlan source;
    private final TableOutput out;
    private final @Nullable Labels labels;
    private final Map<String, Long> unlogged = new TreeMap<>();
    private long erased;
    private long keyless;

    public TrainingSet(ServiceSpec service, SourcePlan source, TableOutput out, @Nullable Labels labels) {
        this.service = service;
        this.source = source;
        this.out = out;
        this.labels = labels;
    }

    /** The scorer whose scores or labels belong to a service. {@code need} names what asks for them. */
    public static ScorerPlan scorerOf(Plan plan, ServiceSpec service, String need) {
        List<ScorerPlan> scorers = plan.scorers().stream()
                .filter(scorer -> scorer.spec().service().equals(service.name()))
                .toList();
        return scorers.stream()
                .filter(one -> scorers.size() == 1 || one.name().equals(service.name()))
                .findAny()
                .orElseThrow(() -> RequestException.badInput(need + " needs the service '" + service.name()
                        + "' to have one scorer, or one of its own name, but it has "
                        + scorers.stream().map(ScorerPlan::name).toList()));
    }

    /** How many rows were left out because one of their keys has been erased. */
    public long erased() {
        return erased;
    }

    /** Computes the features, for the events of some times. */
    public void write(Replay replay, Trigger trigger, LongPredicate times) {
        SourceSpec spec = source.spec();
        // A column that is a feature under its own name stands once, among the features.
        int[] own = IntStream.range(0, spec.columns().size())
                .filter(index -> !service.features()
                        .contains(new FeatureSpec(spec.columns().get(index).name(), spec.field(index))))
                .toArray();
        begin(
                Arrays.stream(own)
                        .mapToObj(index -> new OutputColumn(
                                spec.columns().get(index).name(),
                                spec.columns().get(index).type(),
                                spec.field(index).width())),
                Stream.empty(),
                Stream.empty());
        replay.describe(trigger, false, times, some -> {
            List<Replay.Result> kept =
                    some.stream().filter(result -> !result.query().isErased()).toList();
            erased += some.size() - kept.size();
            List<@Nullable Object[]> rows = kept.parallelStream()
                    .<@Nullable Object[]>map(result -> {
                        @Nullable
                        Object[] columns = Values.decode(
                                result.query().event.cells(), spec.columns().size());
                        @Nullable
                        Object[] row =
                                new Object[own.length + service.features().size()];
                        Arrays.setAll(
                                row,
                                i -> i < own.length
                                        ? columns[own[i]]
                                        : result.values() == null ? null : result.values()[i - own.length]);
                        return row;
                    })
                    .toList();
            out.write(
                    labels == null
                            ? rows
                            : IntStream.range(0, rows.size())
                                    .<@Nullable Object[]>mapToObj(i -> labelled(
                                            rows.get(i),
                                            kept.get(i).query().event.label()))
                                    .toList());
        });
    }

    /**
     * Takes the features that a scorer has logged in the stream, in the order of time. After them come its score, decision and model, any
     * labels, and then the rest of each decision.
     */
    public void writeLogged(
            Plan plan,
            ScorerPlan scorer,
            Inspection existing,
            EventSorter sorter,
            LongPredicate times,
            ProgressListener progress,
            Consumer<String> warnings) {
        Deployment deployment = existing.deployment();
        Erasures erasures = existing.state().erasures();
        try (LoggedScores scores = new LoggedScores(sorter)) {
            scores.read(deployment, deployment.scores(scorer), false, progress);
            scores.read(deployment, deployment.decisions(scorer), true, progress);
            write(scores, new LoggedColumns(plan.entities(), scorer.keys()), erasures, times);
        }
        unlogged.forEach((feature, count) ->
                warnings.accept(count + " scores were made without '" + feature + "', so it is empty in their rows."));
        if (erasures.count() > 0 && keyless > 0) {
            warnings.accept(
                    keyless + " older scores do not name their keys, so those of erased keys may be among the rows.");
        }
    }

    private void write(LoggedScores scores, LoggedColumns columns, Erasures erasures, LongPredicate times) {
        SourceSpec spec = source.spec();
        ColumnSpec id = spec.idColumn() == null ? null : spec.columns().get(spec.idColumn());

        begin(
                Stream.of(
                        id == null ? OutputColumn.ofText("id") : new OutputColumn(id.name(), id.type(), 1),
                        new OutputColumn(spec.columns().get(spec.timeColumn()).name(), ValueType.TIME, 1)),
                LoggedColumns.ofAnswer(""),
                columns.rest());
        List<@Nullable Object[]> rows = new ArrayList<>();
        for (List<LoggedScores.Logged> ofEvent : scores.byEvent()) {
            JsonNode returned = ofEvent.stream()
                    .filter(LoggedScores.Logged::call)
                    .map(LoggedScores.Logged::score)
                    .findFirst()
                    .orElse(MissingNode.getInstance());
            for (LoggedScores.Logged logged : ofEvent.stream()
                    .filter(any -> !any.call() && times.test(any.time()))
                    .toList()) {
                if (erasures.covers(LoggedColumns.keysIn(logged.score()), logged.time())) {
                    erased++;
                } else {
                    rows.add(Stream.concat(
                                    Arrays.stream(rowOf(logged, id != null)), columns.restOf(logged.score(), returned))
                            .toArray());
                }
            }
            if (rows.size() >= TableOutput.ROWS_AT_ONCE) {
                out.write(rows);
                rows.clear();
            }
        }
        out.write(rows);
    }

    private @Nullable Object[] rowOf(LoggedScores.Logged logged, boolean hasId) {
        JsonNode score = logged.score();
        keyless += score.has("keys") ? 0 : 1;
        service.features().stream()
                .filter(feature -> !score.path("features").has(feature.name()))
                .forEach(feature -> unlogged.merge(feature.name(), 1L, Long::sum));
        Object label = score.path("id").isIntegralNumber() && hasId
                ? (Object) score.path("id").asLong()
                : score.path("id").asText();
        Stream<@Nullable Object> features = service.features().stream()
                .<@Nullable Object>map(
                        feature -> LoggedValues.of(score.path("features").path(feature.name()), feature.expression()));
        return labelled(
                Stream.of(
                                Stream.of(label, Instant.ofEpochMilli(logged.time())),
                                features,
                                LoggedColumns.answerIn(score))
                        .flatMap(part -> part)
                        .toArray(),
                label);
    }

    private void begin(Stream<OutputColumn> before, Stream<OutputColumn> after, Stream<OutputColumn> last) {
        List<OutputColumn> features =
                service.features().stream().map(OutputColumn::of).toList();
        List<OutputColumn> all = new ArrayList<>(before.map(heading -> heading.apartFrom(features, source.name()))
                .toList());
        all.addAll(features);
        after.forEach(heading -> all.add(heading.apartFrom(all, "logged")));
        if (labels != null) {
            labels.columns().forEach(column -> all.add(column.apartFrom(all, "label")));
        }
        last.forEach(heading -> all.add(heading.apartFrom(all, "logged")));
        out.begin(all);
    }

    private @Nullable Object[] labelled(@Nullable Object[] row, @Nullable Object id) {
        return labels == null
                ? row
                : Stream.concat(Arrays.stream(row), Arrays.stream(labels.of(id)))
                        .toArray();
    }
}
