package dev.freshet.serving.calls;

import dev.freshet.decoding.ObjectDecoder;
import dev.freshet.definition.ColumnSpec;
import dev.freshet.definition.FeatureSpec;
import dev.freshet.definition.Names;
import dev.freshet.engine.decision.ModelException;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import dev.freshet.error.StartupException;
import dev.freshet.files.TargetSchema;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.scoring.ModelFiles;
import dev.freshet.scoring.OnnxModel;
import dev.freshet.store.value.ValueType;
import java.math.BigDecimal;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Scores rows of features, and compares that with the score that each row has. */
public final class ScoreComparison {
    private static final int MOST_LISTED = 5;

    private final ScorerPlan scorer;
    private final OnnxModel model;

    private final double tolerance;

    /** The service's features and then the expected score. Those that the model does not take are not required. */
    private final List<ColumnSpec> columns;

    private final ObjectDecoder decoder;
    private final List<String> listed = new ArrayList<>();
    private final Set<String> lacking = new LinkedHashSet<>();
    private long rows;
    private long differing;
    private long agreeing;

    /** The comparison of a model on some rows, if they all agree. Else it throws, with those that do not. */
    public static ScoreComparison passed(
            ScorerPlan scorer, ModelFiles.Onnx file, List<byte[]> rows, String expected, double tolerance) {
        try (OnnxModel model = ModelFiles.loadForCheck(scorer, file)) {
            ScoreComparison comparison = new ScoreComparison(scorer, model, expected, tolerance);
            for (int i = 0; i < rows.size(); i++) {
                comparison.compare("row " + (i + 1), rows.get(i));
            }
            if (comparison.agreeing == 0 || !comparison.agrees()) {
                throw RequestException.badInput("the check failed, so nothing has changed: "
                        + (comparison.isEmpty()
                                ? "no row has a score to compare"
                                : comparison.report().stream()
                                        .map(line -> line.startsWith(" ") ? "(" + line.strip() + ")" : line)
                                        .collect(Collectors.joining(" "))));
            }
            return comparison;
        } catch (StartupException misfit) {
            throw RequestException.badInput("scorer '" + scorer.name() + "' cannot use the model "
                    + Messages.quote(file.name()) + ", so nothing has changed: " + misfit.getMessage());
        }
    }

    public ScoreComparison(ScorerPlan scorer, OnnxModel model, String expected, double tolerance) {
        this.scorer = scorer;
        this.model = model;

        this.tolerance = tolerance;
        List<FeatureSpec> taken = model.features();
        if (taken.stream().anyMatch(feature -> Names.fold(feature.name()).equals(Names.fold(expected)))) {
            throw RequestException.badInput(
                    "'" + expected + "' is a feature; name the column of the scores with --expected");
        }
        columns = Stream.concat(
                        scorer.inputs().stream()
                                .map(feature -> column(
                                        feature.name(),
                                        feature.expression().type(),
                                        feature.expression().width(),
                                        taken.contains(feature))),
                        Stream.of(column(expected, ValueType.DOUBLE, 1, true)))
                .toList();
        decoder = new ObjectDecoder(columns, ZoneOffset.UTC, ColumnSpec::required);
    }

    private static ColumnSpec column(String name, ValueType type, int width, boolean required) {
        ColumnSpec.Limits limits = new ColumnSpec.Limits(width, null, null, List.of(), false, null);
        return new ColumnSpec(name, List.of(name), type, required, ColumnSpec.Carrier.VALUE, limits);
    }

    public TargetSchema wanted() {
        return new TargetSchema(
                "the check", columns.stream().filter(ColumnSpec::required).toList());
    }

    /** Takes a row, which the report names by its place. It throws if the row cannot be read. */
    public void compare(String place, byte[] json) {
        try {
            compare(place, decoder.decode(json));
        } catch (RequestException refused) {
            throw refused.at(place);
        }
    }

    private void compare(String place, @Nullable Object[] row) {
        rows++;
        IntStream.range(0, row.length - 1)
                .filter(index -> row[index] == null && columns.get(index).required())
                .forEach(index -> lacking.add(columns.get(index).name()));
        String objection = model.objectionTo(row);
        double score = Double.NaN;
        try {
            score = objection == null ? model.score(Collections.singletonList(row))[0] : score;
        } catch (ModelException failure) {
            objection = "the model failed: " + failure.getMessage();
        }
        Double expected = (Double) row[row.length - 1];
        if (expected != null && Math.abs(score - expected) <= tolerance) {
            agreeing++;
        } else if ((expected != null || Double.isFinite(score)) && differing++ < MOST_LISTED) {
            listed.add("  " + place + ": expected " + (expected == null ? "no score" : expected) + ", but "
                    + (objection != null ? objection : "the model gives " + score));
        }
    }

    public long agreeing() {
        return agreeing;
    }

    /** Whether no row had a score to compare. */
    public boolean isEmpty() {
        return agreeing + differing == 0;
    }

    public boolean agrees() {
        return differing == 0;
    }

    public List<String> report() {
        List<String> lines = new ArrayList<>();
        lines.add(differing + " of " + rows + " scores differ by more than "
                + BigDecimal.valueOf(tolerance).stripTrailingZeros().toPlainString() + ".");
        lines.addAll(listed);
        if (differing > agreeing) {
            lines.add("Was it trained on these columns, in this order, and is the right class scored? "
                    + model.features().stream().map(FeatureSpec::name).toList());
        }
        lines.addAll(remarks());
        return lines;
    }

    /** What is worth saying even if all agree. */
    public List<String> remarks() {
        return lacking.isEmpty() || scorer.spec().acceptsMissing()
                ? List.of()
                : List.of("Some rows lack " + lacking
                        + ". The scorer gives its model no such row; for numbers, acceptsMissing() changes that.");
    }
}
