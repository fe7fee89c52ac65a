package dev.freshet.serving.monitor;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.freshet.definition.Expression;
import dev.freshet.definition.KeySpec;
import dev.freshet.definition.Links;
import dev.freshet.definition.Measure;
import dev.freshet.definition.Origin;
import dev.freshet.definition.Scope;
import dev.freshet.definition.Signature;
import dev.freshet.planner.Plan;
import dev.freshet.planner.TimelinePlan;
import dev.freshet.store.aggregate.Aggregate;
import dev.freshet.store.timeline.Layout;
import dev.freshet.store.timeline.WindowSpec;
import dev.freshet.store.value.Numbers;
import dev.freshet.store.value.ValueType;
import dev.freshet.store.value.Values;
import java.math.BigDecimal;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Says what a definition means, for people. Unlike a {@link Signature}, this text may change. */
final class PlainWords {
    private static final Map<String, String> BETWEEN = Map.ofEntries(
            Map.entry("+", "plus"),
            Map.entry("-", "minus"),
            Map.entry("*", "times"),
            Map.entry("/", "divided by"),
            Map.entry("<", "is below"),
            Map.entry("<=", "is at most"),
            Map.entry("=", "is"),
            Map.entry(">=", "is at least"),
            Map.entry(">", "is above"),
            Map.entry("||", "or"),
            Map.entry("&&", "and"),
            Map.entry("contains", "contains"));
    private static final Map<String, String> PHRASES = Map.ofEntries(
            Map.entry("choose", "if %s then %s, and otherwise %s"),
            Map.entry("missing", "%s is missing"),
            Map.entry("number", "1 if %s, and otherwise 0"),
            Map.entry("sqrt", "the square root of %s"),
            Map.entry("log", "the natural logarithm of %s"),
            Map.entry("count_of", "the count of %2$s in %1$s"),
            Map.entry("number_of", "the number for %2$s in %1$s"),
            Map.entry("seconds_between", "the seconds from %s to %s"),
            Map.entry("dot", "the dot product of %s and %s"),
            Map.entry("cosine", "the cosine similarity of %s and %s"),
            Map.entry("kilometres", "the kilometres from (%s, %s) to (%s, %s)"));

    private static final Map<String, String> OVER_LINKS = Map.of(
            "linked_sum",
            "the sum of",
            "linked_mean",
            "the mean",
            "linked_min",
            "the least",
            "linked_max",
            "the greatest");

    private final Plan plan;
    private final Map<Expression, String> names = new HashMap<>();

    PlainWords(Plan plan) {
        this.plan = plan;
        plan.features().stream()
                .filter(feature -> !(feature.expression() instanceof Expression.Field
                        || feature.expression() instanceof Expression.Constant))
                .forEach(feature -> names.putIfAbsent(feature.expression(), feature.name()));
    }

    /** A phrase, in which other features stand by their names. */
    String of(Expression expression) {
        Optional<String> rekeyed = Links.in(expression).findAny().flatMap(any -> forOtherKey(expression));
        if (rekeyed.isPresent()) {
            return rekeyed.get();
        } else if (expression instanceof Expression.Stored stored) {
            return of(stored, "milliseconds");
        } else if (expression instanceof Expression.Apply apply) {
            return of(apply.operation().name(), apply.operands());
        } else if (expression instanceof Expression.OrElse either) {
            return named(either.value()) + ", or " + part(either.fallback()) + " where that is missing";
        } else if (expression instanceof Expression.Field field) {
            return "the event's " + field.name();
        }
        Object value = ((Expression.Constant) expression).value();
        return value instanceof Number number ? Values.text(Numbers.decimal(number)) : Signature.of(expression);
    }

    /** Names the feature that this is for another key, since links take many words to spell out. */
    private Optional<String> forOtherKey(Expression expression) {
        return Expression.stored(expression.deepLeaves())
                .flatMap(value -> value.keys().entrySet().stream())
                .filter(key -> key.getValue().type() != ValueType.LIST)
                .flatMap(key -> plan.features().stream()
                        .filter(feature -> !feature.expression().equals(expression)
                                && Expression.withKey(feature.expression(), key.getKey(), key.getValue())
                                        .equals(expression))
                        .map(feature ->
                                "the " + feature.name() + " of the " + key.getKey() + " that is " + of(key.getValue())))
                .findFirst();
    }

    private String overLinks(String function, Expression.Stored values, long cap) {
        Map<String, Expression> keys = new TreeMap<>(values.keys());
        String entity = keys.keySet().stream()
                .filter(name -> requireNonNull(keys.get(name)).type() == ValueType.LIST)
                .findFirst()
                .orElseThrow();
        Expression.Stored links = (Expression.Stored) requireNonNull(keys.remove(entity));
        return function + " " + part(new Expression.Stored(values.scope(), values.measure(), keys)) + " over each "
                + entity + " among " + of(capped(links, cap));
    }

    /** Links are read as one key more than their cap, which only tells whether it has cut them. */
    private static Expression capped(Expression.Stored links, long cap) {
        Measure.Windowed read = (Measure.Windowed) links.measure();
        Aggregate function = read.function();
        Aggregate newest = new Aggregate(Aggregate.Kind.LAST_DISTINCT, -1, function.input(), (double) cap, null);
        return new Expression.Stored(
                links.scope(),
                new Measure.Windowed(
                        function.inner() == null ? newest : newest.restarting(true),
                        read.input(),
                        read.windowSpec(),
                        read.resolution()),
                links.keys());
    }

    private String named(Expression expression) {
        return expression instanceof Expression.Field field
                ? field.name()
                : Objects.requireNonNullElseGet(names.get(expression), () -> of(expression));
    }

    /** In brackets, where its end would not be clear. */
    private String part(Expression expression) {
        String words = named(expression);
        return words.contains(" ") && !(expression instanceof Expression.Constant) ? "(" + words + ")" : words;
    }

    private String of(String operation, List<Expression> operands) {
        Expression first = operands.get(0);
        Object last = operands.get(operands.size() - 1) instanceof Expression.Constant constant ? constant.value() : "";
        int zone = operation.indexOf('[');
        if (operation.equals("double") || operation.equals("decimal")) {
            return named(first);
        } else if (operation.equals("=") && last.equals(false)) {
            return "not " + part(first);
        } else if (operation.equals("/")
                && last instanceof Number divisor
                && divisor.doubleValue() == 1000
                && first instanceof Expression.Stored stored
                && isDuration(stored.measure())) {
            return of(stored, "seconds");
        } else if (OVER_LINKS.containsKey(operation)) {
            return overLinks(OVER_LINKS.get(operation), (Expression.Stored) first, Links.capOf(operands));
        } else if (operation.equals("number")) {
            return PHRASES.getOrDefault(operation, "").formatted(named(first));
        } else if (zone > 0) {
            return "the " + operation.substring(0, zone).replace('_', ' ') + " of " + part(first) + " in "
                    + zoneOf(operation.substring(zone + 1, operation.length() - 1));
        }
        List<String> parts = operands.stream().map(this::part).toList();
        if (BETWEEN.containsKey(operation)) {
            return String.join(" " + BETWEEN.get(operation) + " ", parts);
        }
        return PHRASES.containsKey(operation)
                ? PHRASES.get(operation).formatted(parts.toArray())
                : (operation.equals("row") ? "the list" : "the function " + operation) + " of "
                        + String.join(", ", parts);
    }

    private static boolean isDuration(Measure measure) {
        return measure instanceof Measure.Windowed windowed
                && EnumSet.of(Aggregate.Kind.SINCE_LAST, Aggregate.Kind.MEAN_SESSION, Aggregate.Kind.LONGEST_SESSION)
                        .contains(windowed.function().kind());
    }

    private String of(Expression.Stored stored, String unit) {
        String events = eventsOf(stored.scope(), stored.keys());
        if (stored.measure() instanceof Measure.Latest latest) {
            return "the " + part(latest.input()) + " in the latest of the " + events
                    + (latest.timeToLive() == 0 ? "" : ", until that is " + duration(latest.timeToLive()) + " old");
        }
        Measure.Windowed windowed = (Measure.Windowed) stored.measure();
        Expression input = windowed.input();
        if (plan.originOf(stored.scope().source()) instanceof Origin.Changes) {
            // A table's group sums the sign of each change, alone or times a value.
            return (requireNonNull(input) instanceof Expression.Field
                            ? "the number"
                            : "the sum of " + part(input.operands().get(0)) + " over all")
                    + " of the present " + events;
        }
        Aggregate function = windowed.function();
        String since = "";
        if (function.inner() != null) {
            List<Expression> items = requireNonNull(input).operands();
            Scope scope = stored.scope();
            // Its timeline also takes the events that restart it.
            events = eventsOf(
                    new Scope(
                            scope.source(),
                            scope.key(),
                            scope.filter() == null
                                    ? null
                                    : scope.filter().operands().get(0)),
                    stored.keys());
            since = ", after the last where " + named(items.get(0));
            input = items.size() > 1 ? items.get(1) : null;
            function = function.inner();
        }
        return functionOf(function, inputOf(function, input), unit)
                + (function.kind() == Aggregate.Kind.COUNT ? " " : " the ") + events + ", "
                + of(windowed.windowSpec()) + since
                + (windowed.resolution() == 0 ? "" : ", in steps of " + duration(windowed.resolution()));
    }

    private String inputOf(Aggregate function, @Nullable Expression input) {
        if (input == null) {
            return "1";
        }
        return switch (function.kind()) {
            case SUM_BY, MEAN_BY ->
                part(input.operands().get(1)) + " for each "
                        + part(input.operands().get(0));
            case SEQUENCES -> input.operands().stream().map(this::part).collect(joining(", then "));
            default -> part(input);
        };
    }

    /** It ends in the word that leads to the events. */
    private static String functionOf(Aggregate function, String input, String unit) {
        long parameter = (long) function.parameter();
        String halving = ", with weights that halve every " + duration(parameter) + ",";
        String sessions = ", which a gap of " + duration(parameter) + " ends, among";
        String steps = (input.equals("1") ? " gap in seconds" : " change in " + input) + " between";
        return switch (function.kind()) {
            case SKEWNESS -> "the skewness of " + input + " over";
            case KURTOSIS -> "the excess kurtosis of " + input + " over";
            case ENTROPY -> "the entropy in bits of " + input + " over";
            case FIRST_N -> "the first " + parameter + " values of " + input + " in";
            case LARGEST -> "the " + parameter + " largest values of " + input + " in";
            case SMALLEST -> "the " + parameter + " smallest values of " + input + " in";
            case LAG -> "the " + input + " of the event " + parameter + " before the last of";
            case MEAN_DIFFERENCE -> "the mean" + steps;
            case DIFFERENCE_VARIANCE -> "the sample variance of the" + steps;
            case MIN_DIFFERENCE -> "the least" + steps;
            case MAX_DIFFERENCE -> "the greatest" + steps;
            case LARGEST_JUMP -> "the size of the largest" + steps;
            case SEQUENCES -> "how often " + input + ", within " + duration(parameter) + ", among";
            case SINCE -> functionOf(requireNonNull(function.inner()), input, unit);
            case COUNT -> "the number of";
            case SUM, SUM_BY -> "the sum of " + input + " over";
            case MEAN, MEAN_BY -> "the mean " + input + " of";
            case MIN -> "the least " + input + " of";
            case MAX -> "the greatest " + input + " of";
            case VARIANCE -> "the sample variance of " + input + " over";
            case FIRST -> "the first " + input + " of";
            case LAST -> "the last " + input + " of";
            case LAST_N -> "the last " + parameter + " values of " + input + " in";
            case LAST_DISTINCT -> "the last " + parameter + " different values of " + input + " in";
            case DISTINCT -> "the number of different values of " + input + " in";
            case APPROXIMATE_DISTINCT -> "about the number of different values of " + input + " in";
            case PERCENTILE ->
                "about percentile "
                        + Values.text(BigDecimal.valueOf(function.parameter()).movePointRight(2)) + " of " + input
                        + " over";
            case TOP -> "the " + parameter + " commonest values of " + input + " in";
            case COUNTS -> "the count of each value of " + input + " in";
            case DECAYED_SUM ->
                (input.equals("1") ? "the number" + halving + " of" : "the sum of " + input + halving + " over");
            case DECAYED_MEAN, VECTOR_MEAN -> "the mean " + input + (parameter == 0 ? "" : halving) + " of";
            case SINCE_LAST -> "the " + unit + " since the last of";
            case SESSIONS -> "the number of sessions" + sessions;
            case MEAN_SESSION -> "the mean length in " + unit + " of the sessions" + sessions;
            case LONGEST_SESSION -> "the greatest length in " + unit + " of the sessions" + sessions;
            case SESSION_START -> "the start of the last session" + sessions;
            case CUSTOM -> "the aggregate " + requireNonNull(function.custom()).name() + " of " + input + " over";
        };
    }

    private static String of(WindowSpec window) {
        String size = duration(window.size());
        String span = switch (window.shape()) {
            case SLIDING ->
                window.delay() == 0
                        ? "in the last " + size.replaceFirst("^1 ", "")
                        : "in the " + size + " up to " + duration(window.delay()) + " ago";
            case LIFETIME -> window.most() == 0 ? "over all time" : "of any age";
            case SESSION -> "in the current session, which a gap of " + size + " ends";
            case FIXED ->
                (window.completed() ? "in the last whole period of " : "in the current period of ")
                        + size
                        + (window.hop() == window.size() ? "" : ", one of which ends every " + duration(window.hop()))
                        + (window.zone() == null
                                ? ""
                                : ", by the calendar of " + zoneOf(window.zone().getId()));
        };
        return span
                + (window.most() == 0 ? "" : ", but only the newest " + window.most())
                + (window.delay() == 0 || window.shape() == WindowSpec.Shape.SLIDING
                        ? ""
                        : ", as of " + duration(window.delay()) + " ago")
                + (window.withoutOwn() ? ", without the event that is scored" : "");
    }

    /** What a timeline holds of a key. */
    String titleOf(TimelinePlan timeline) {
        Scope scope = timeline.scope();
        String what = plan.originOf(scope.source()) instanceof Origin.Changes
                ? "the changes to the "
                : timeline.layout().keeps() == Layout.Keeps.LATEST ? "the latest " : "the ";
        return what
                + eventsOf(scope, Map.of())
                + (timeline.layout().resolution() == 0
                        ? ""
                        : ", in steps of " + duration(timeline.layout().resolution()));
    }

    private String eventsOf(Scope scope, Map<String, Expression> keys) {
        String events = plan.originOf(scope.source()) instanceof Origin.Changes changes
                ? "rows of " + changes.table().source() + filterOf(changes.table())
                        + (changes.timeToLive() == 0 ? "" : " from the last " + duration(changes.timeToLive()))
                : scope.source();
        return events
                + scope.key().parts().stream()
                        .map(part -> keyOf(part, keys.get(part.entity())))
                        .collect(joining(" and"))
                + filterOf(scope);
    }

    private String keyOf(KeySpec.Part part, @Nullable Expression given) {
        String column = part(part.value());
        if (given != null) {
            return " whose " + column + " is " + (given instanceof Expression.Field ? of(given) : part(given));
        }
        return column.equals(part.entity()) ? " with this " + column : " whose " + column + " is this " + part.entity();
    }

    private String filterOf(Scope scope) {
        return scope.filter() == null ? "" : " where " + named(scope.filter());
    }

    private static String zoneOf(String id) {
        return id.equals("Z") ? "UTC" : id;
    }

    private static String duration(long millis) {
        String brief = Signature.duration(millis);
        String count = brief.replaceAll("\\D", "");
        String unit = Map.of("d", "day", "h", "hour", "m", "minute", "s", "second")
                .getOrDefault(brief.substring(count.length()), "millisecond");
        return count + " " + unit + (count.equals("1") ? "" : "s");
    }
}
