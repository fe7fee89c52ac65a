package dev.freshet.definition;

import dev.freshet.error.RequestException;
import dev.freshet.store.value.Numbers;
import dev.freshet.store.value.ValueType;
import dev.freshet.store.value.Values;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.temporal.ChronoField;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.DoubleUnaryOperator;
import java.util.function.IntPredicate;
import java.util.stream.Stream;

/** The derived features on offer. Their names are part of a {@link Signature}, so they never change. Each has a case in {@link #named}. */
@SuppressWarnings("NullAway") // An operation that does not take missing arguments is never given one.
public final class Operations {
    /** The Earth's mean radius. */
    private static final double KILOMETRES = 6371.0088;

    private Operations() {}

    /** The built-in one of a name, as a stored definition gives it. */
    public static Expression named(String name, List<Expression> operands) {
        Expression first = operands.get(0);
        Expression last = operands.get(operands.size() - 1);
        int zone = name.indexOf('[');
        if (zone > 0) {
            return calendar(
                    first,
                    ChronoField.valueOf(name.substring(0, zone).toUpperCase(Locale.ROOT)),
                    ZoneId.of(name.substring(zone + 1, name.length() - 1)));
        }
        return switch (name) {
            case "+" -> arithmetic(Operator.PLUS, first, last);
            case "-" -> arithmetic(Operator.MINUS, first, last);
            case "*" -> arithmetic(Operator.TIMES, first, last);
            case "/" -> arithmetic(Operator.DIVIDED_BY, first, last);
            case "<", "<=", "=", ">=", ">" -> compare(name, first, last);
            case "||", "&&" -> connect(name.equals("||"), first, last);
            case "choose" -> choose(first, operands.get(1), last);
            case "missing" -> isMissing(first);
            case "row" -> row(operands);
            case "number" -> indicator(first);
            case "double" -> convert(first, ValueType.DOUBLE);
            case "decimal" -> convert(first, ValueType.DECIMAL);
            case "sqrt", "log" -> real(name, first);
            case "contains" -> contains(first, last);
            case "count_of" -> countOf(first, last);
            case "number_of" -> numberOf(first, last);
            case "linked_sum", "linked_mean", "linked_min", "linked_max" -> Links.named(name, operands);
            case "seconds_between" -> secondsBetween(first, last);
            case "dot" -> dot(first, last);
            case "cosine" -> cosine(first, last);
            case "kilometres" -> kilometres(operands);
            default -> throw new IllegalArgumentException("there is no operation " + name);
        };
    }

    public static Expression arithmetic(Operator operator, Expression left, Expression right) {
        ValueType type = operator.resultFor(left.type(), right.type());
        String sign = switch (operator) {
            case PLUS -> "+";
            case MINUS -> "-";
            case TIMES -> "*";
            case DIVIDED_BY -> "/";
        };
        return of(sign, type, of -> operator.apply((Number) of[0], (Number) of[1], type), left, right);
    }

    public static Expression compare(String sign, Expression left, Expression right) {
        IntPredicate order = switch (sign) {
            case "<" -> is -> is < 0;
            case "<=" -> is -> is <= 0;
            case "=" -> is -> is == 0;
            case ">=" -> is -> is >= 0;
            case ">" -> is -> is > 0;
            default -> throw new IllegalArgumentException(sign + " is no comparison");
        };
        return of(sign, ValueType.BOOLEAN, of -> order.test(Values.compare(of[0], of[1])), left, right);
    }

    /** Or, which either true side decides; or and, which either false side does. */
    public static Expression connect(boolean decisive, Expression left, Expression right) {
        return lenient(
                decisive ? "||" : "&&",
                ValueType.BOOLEAN,
                (first, index) -> !Objects.equals(first, decisive),
                of -> Arrays.asList(of).contains(decisive) ? (Object) decisive : of[0] == null ? null : of[1],
                left,
                right);
    }

    public static Expression choose(Expression condition, Expression ifTrue, Expression ifFalse) {
        return lenient(
                "choose",
                ifTrue.type(),
                (first, index) -> Objects.equals(first, index == 1),
                of -> of[0] == null ? null : of[(Boolean) of[0] ? 1 : 2],
                condition,
                ifTrue,
                ifFalse);
    }

    public static Expression isMissing(Expression value) {
        return lenient("missing", ValueType.BOOLEAN, Operation.Guard.NONE, of -> of[0] == null, value);
    }

    /** Some values as one list. */
    public static Expression row(List<Expression> values) {
        return lenient("row", ValueType.LIST, Operation.Guard.NONE, Arrays::asList, values.toArray(Expression[]::new));
    }

    public static Expression indicator(Expression condition) {
        return of("number", ValueType.INT64, of -> (Boolean) of[0] ? 1L : 0L, condition);
    }

    /** A number as a double or a decimal. */
    public static Expression convert(Expression number, ValueType type) {
        return number.type() == type
                ? number
                : of(
                        Signature.lowerCase(type),
                        type,
                        of -> type == ValueType.DOUBLE
                                ? Numbers.finite(((Number) of[0]).doubleValue())
                                : Numbers.decimal((Number) of[0]),
                        number);
    }

    /** The square root, or the natural logarithm. */
    public static Expression real(String name, Expression number) {
        DoubleUnaryOperator function = name.equals("sqrt") ? Math::sqrt : Math::log;
        return of(
                name,
                ValueType.DOUBLE,
                of -> Numbers.finite(function.applyAsDouble(((Number) of[0]).doubleValue())),
                number);
    }

    public static Expression contains(Expression list, Expression value) {
        return of(
                "contains",
                ValueType.BOOLEAN,
                of -> ((List<?>) of[0]).stream().anyMatch(item -> matches(item, of[1])),
                list,
                value);
    }

    /** A text matches the value that it spells, as it does among counts by value. */
    private static boolean matches(Object item, Object wanted) {
        if (item instanceof Number one && wanted instanceof Number other) {
            return Numbers.compare(one, other) == 0;
        }
        return (item instanceof String || wanted instanceof String)
                ? Values.text(item).equals(Values.text(wanted))
                : item.equals(wanted);
    }

    public static Expression countOf(Expression counts, Expression value) {
        return of("count_of", ValueType.INT64, of -> entryOf(of[0], of[1]).orElse(0L), counts, value);
    }

    public static Expression numberOf(Expression numbers, Expression category) {
        return of(
                "number_of",
                ValueType.DOUBLE,
                of -> entryOf(of[0], of[1])
                        .map(number -> Numbers.finite(number.doubleValue()))
                        .orElse(null),
                numbers,
                category);
    }

    private static Optional<Number> entryOf(Object byName, Object category) {
        // A double and an integer of one value are spelled differently.
        Stream<Object> spellings = category instanceof Number number
                ? Stream.of(Numbers.decimal(number), number.doubleValue())
                : Stream.of(category);
        return spellings
                .map(spelling -> (Number) ((Map<?, ?>) byName).get(Values.text(spelling)))
                .filter(Objects::nonNull)
                .findFirst();
    }

    public static Expression calendar(Expression time, ChronoField part, ZoneId zone) {
        return of(
                Signature.lowerCase(part) + "[" + zone + "]",
                ValueType.INT64,
                of -> ((Instant) of[0]).atZone(zone).getLong(part),
                time);
    }

    public static Expression secondsBetween(Expression earlier, Expression later) {
        return of(
                "seconds_between",
                ValueType.DOUBLE,
                of -> (double) Duration.between((Instant) of[0], (Instant) of[1])
                                .toMillis()
                        / 1000,
                earlier,
                later);
    }

    public static Expression dot(Expression left, Expression right) {
        return of("dot", ValueType.DOUBLE, of -> product(of[0], of[1]), left, right);
    }

    public static Expression cosine(Expression left, Expression right) {
        return of(
                "cosine",
                ValueType.DOUBLE,
                of -> Numbers.finite(product(of[0], of[1]) / Math.sqrt(product(of[0], of[0]) * product(of[1], of[1]))),
                left,
                right);
    }

    /** The haversine distance, given latitude and longitude of one place and then of another. */
    public static Expression kilometres(List<Expression> degrees) {
        return of(
                "kilometres",
                ValueType.DOUBLE,
                of -> {
                    double[] angles = Stream.of(of)
                            .mapToDouble(angle -> Math.toRadians(((Number) angle).doubleValue()))
                            .toArray();
                    if (Math.max(Math.abs(angles[0]), Math.abs(angles[2])) > Math.PI / 2) {
                        return null;
                    }
                    double chord = Math.pow(Math.sin((angles[2] - angles[0]) / 2), 2)
                            + Math.cos(angles[0])
                                    * Math.cos(angles[2])
                                    * Math.pow(Math.sin((angles[3] - angles[1]) / 2), 2);
                    return 2 * KILOMETRES * Math.asin(Math.min(1, Math.sqrt(chord)));
                },
                degrees.toArray(Expression[]::new));
    }

    /** A user's function, whose failure is that of the request or the event. */
    public static Expression userCode(String name, ValueType type, List<Expression> arguments, Operation.Body code) {
        return of(
                name,
                type,
                of -> RequestException.fromUserCode("the function " + name, () -> code.on(of)),
                arguments.toArray(Expression[]::new));
    }

    private static double product(Object left, Object right) {
        float[] one = (float[]) left;
        float[] other = (float[]) right;
        double sum = 0;
        for (int i = 0; i < one.length; i++) {
            sum += (double) one[i] * other[i];
        }
        return sum;
    }

    private static Expression of(String name, ValueType type, Operation.Body body, Expression... operands) {
        return new Expression.Apply(new Operation(name, type, false, Operation.Guard.NONE, body), List.of(operands));
    }

    private static Expression lenient(
            String name, ValueType type, Operation.Guard guard, Operation.Body body, Expression... operands) {
        return new Expression.Apply(new Operation(name, type, true, guard, body), List.of(operands));
    }
}
