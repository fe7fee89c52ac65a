package dev.freshet.definition;

import static java.util.stream.Collectors.joining;

import dev.freshet.store.aggregate.Aggregate;
import dev.freshet.store.timeline.WindowSpec;
import dev.freshet.store.value.ValueType;
import dev.freshet.store.value.Values;
import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The text that identifies a definition, such as {@code sum(amount) over the last 7d of payments by card=card_id}.
 *
 * <p><b>This text is frozen.</b> The planner's {@code StoredIds} hashes it into store keys and sorts by it, so one
 * changed letter would orphan users' state. Messages may quote it. To say something better, write other text elsewhere.
 * A new kind of definition adds words here, and lines to the golden file of {@code StoredIdsTest}.
 */
public final class Signature {
    private Signature() {}

    public static String of(Expression expression) {
        if (expression instanceof Expression.Stored stored) {
            return of(stored.measure()) + " of " + of(stored.scope())
                    + new TreeMap<>(stored.keys())
                            .entrySet().stream()
                                    .map(key -> " for " + key.getKey() + "=(" + of(key.getValue()) + ")")
                                    .collect(joining());
        } else if (expression instanceof Expression.Apply apply) {
            String name = apply.operation().name();
            List<String> operands = apply.operands().stream().map(Signature::of).toList();
            return Character.isLetter(name.charAt(0))
                    ? name + "(" + String.join(", ", operands) + ")"
                    : "(" + String.join(" " + name + " ", operands) + ")";
        } else if (expression instanceof Expression.OrElse either) {
            return "(" + of(either.value()) + " or else " + of(either.fallback()) + ")";
        } else if (expression instanceof Expression.Constant constant) {
            Object value = constant.value();
            return value instanceof String ? "'" + value + "'" : value instanceof List ? "zeros" : value.toString();
        }
        return ((Expression.Field) expression).name();
    }

    public static String of(Scope scope) {
        return scope.source()
                + (scope.filter() == null ? "" : " where " + of(scope.filter()))
                + scope.key().parts().stream()
                        .map(part -> part.entity() + "=" + of(part.value()))
                        .collect(joining(", ", " by ", ""));
    }

    public static String of(Measure measure) {
        if (measure instanceof Measure.Latest latest) {
            return (latest.replicated() ? "replicated " : "") + "latest " + of(latest.input())
                    + optional(" within ", latest.timeToLive());
        }
        Measure.Windowed windowed = (Measure.Windowed) measure;
        return of(windowed.function()) + (windowed.input() == null ? "" : "(" + of(windowed.input()) + ")") + " over "
                + of(windowed.windowSpec()) + optional(" in steps of ", windowed.resolution());
    }

    /** The function, without its input. */
    public static String of(Aggregate aggregate) {
        if (aggregate.inner() != null) {
            return "since[" + of(aggregate.inner()) + "]";
        }
        String name = aggregate.custom() != null ? aggregate.custom().name() : lowerCase(aggregate.kind());
        return aggregate.parameter() == 0
                ? name
                : name + "[" + Values.text(BigDecimal.valueOf(aggregate.parameter())) + "]";
    }

    private static String of(WindowSpec windowSpec) {
        String size = duration(windowSpec.size());
        String window = switch (windowSpec.shape()) {
            case SLIDING -> "the last " + size;
            case LIFETIME -> "all time";
            case SESSION -> "the session with a gap of " + size;
            case FIXED ->
                (windowSpec.completed() ? "the last whole " : "the current ")
                        + size
                        + (windowSpec.hop() == windowSpec.size() ? "" : " hopping by " + duration(windowSpec.hop()))
                        + (windowSpec.zone() == null ? "" : " in " + windowSpec.zone());
        };
        return window
                + (windowSpec.most() == 0 ? "" : " up to " + windowSpec.most() + " events")
                + optional(" delayed by ", windowSpec.delay())
                + (windowSpec.withoutOwn() ? " without the event" : "");
    }

    /** The name of the source that has a table's changes. */
    public static String of(Origin.Changes changes) {
        return "changes of " + of(changes.table()) + optional(" kept ", changes.timeToLive());
    }

    /** A phrase for each thing that a scorer says about its model's output. */
    public static Stream<String> of(ScoreSpec score) {
        return Stream.of(
                        score.output() == null ? null : "the output '" + score.output() + "'",
                        score.positiveClass() == null ? null : "the class '" + score.positiveClass() + "'",
                        switch (score.scale()) {
                            case PROBABILITIES -> null;
                            case LOGITS -> "logits";
                            case RAW -> "raw scores";
                        })
                .filter(Objects::nonNull);
    }

    public static String of(ColumnSpec column) {
        return column.name() + " " + typeOf(column);
    }

    /** UUIDs and enums are stored as text, but in one letter case, so their keys differ from those of text. */
    public static String typeOf(ColumnSpec column) {
        ColumnSpec.Limits limits = column.limits();
        return limits.uuid() ? "uuid" : limits.choices().isEmpty() ? typeOf(column.type(), limits.dimension()) : "enum";
    }

    public static String typeOf(Expression expression) {
        return typeOf(expression.type(), expression.width());
    }

    private static String typeOf(ValueType type, int width) {
        return lowerCase(type) + (type == ValueType.VECTOR ? "[" + width + "]" : "");
    }

    /** A duration in its largest whole unit, such as {@code 90m} or {@code 7d}. Features are named by it too. */
    public static String duration(long millis) {
        long[] sizes = {86_400_000, 3_600_000, 60_000, 1000};
        for (int i = 0; i < sizes.length; i++) {
            if (millis != 0 && millis % sizes[i] == 0) {
                return millis / sizes[i] + "dhms".substring(i, i + 1);
            }
        }
        return millis + "ms";
    }

    private static String optional(String words, long millis) {
        return millis == 0 ? "" : words + duration(millis);
    }

    static String lowerCase(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }
}
