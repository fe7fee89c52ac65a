package dev.freshet.definition;

import static java.util.Objects.requireNonNull;

import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import dev.freshet.store.value.Numbers;
import dev.freshet.store.value.Problem;
import dev.freshet.store.value.ValueType;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Aggregates over linked keys. A stored value whose key is a list is read for each of those keys, and is a list too. The
 * keys are one more than the cap at most, and that one only tells that the cap has cut them.
 */
public final class Links {
    /** The functions on offer. Their names are part of a {@link Signature}. */
    public enum Function {
        SUM,
        MEAN,
        MIN,
        MAX
    }

    private static final String PREFIX = "linked_";

    private Links() {}

    /** A function of the numbers that the first keys have, up to a cap. */
    public static Expression of(Function function, Expression.Stored values, long cap) {
        ValueType type =
                function == Function.MEAN ? ValueType.DOUBLE : values.measure().type();
        return new Expression.Apply(
                new Operation(
                        PREFIX + Signature.lowerCase(function),
                        type,
                        false,
                        Operation.Guard.NONE,
                        given -> apply(function, type, numbersIn((List<?>) requireNonNull(given[0]), cap))),
                List.of(values, new Expression.Constant(cap, ValueType.INT64)));
    }

    static Expression named(String name, List<Expression> operands) {
        return of(
                Function.valueOf(name.substring(PREFIX.length()).toUpperCase(Locale.ROOT)),
                (Expression.Stored) operands.get(0),
                capOf(operands));
    }

    /** The aggregates over links within an expression. */
    public static Stream<Expression> in(Expression expression) {
        List<Expression> operands = expression.operands();
        return !operands.isEmpty() && operands.get(0) instanceof Expression.Stored value && value.isLinked()
                ? Stream.of(expression)
                : operands.stream().flatMap(Links::in);
    }

    /** The cap among the operands of one of those. */
    public static long capOf(List<Expression> operands) {
        return (Long) ((Expression.Constant) operands.get(1)).value();
    }

    private static List<Number> numbersIn(List<?> values, long cap) {
        List<Number> numbers = new ArrayList<>();
        for (Object value : values.subList(0, (int) Math.min(cap, values.size()))) {
            if (value instanceof Number number) {
                numbers.add(number);
            } else if (value instanceof Problem problem && !problem.isExpiry()) {
                throw RequestException.badInput(Messages.printable(problem.failure()));
            }
        }
        return numbers;
    }

    private static @Nullable Number apply(Function function, ValueType type, List<Number> numbers) {
        return switch (function) {
            case MIN -> numbers.stream().min(Numbers::compare).orElse(null);
            case MAX -> numbers.stream().max(Numbers::compare).orElse(null);
            case SUM -> as(type, sumOf(numbers));
            case MEAN ->
                numbers.isEmpty()
                        ? null
                        : as(type, sumOf(numbers).divide(BigDecimal.valueOf(numbers.size()), MathContext.DECIMAL128));
        };
    }

    private static BigDecimal sumOf(List<Number> numbers) {
        return numbers.stream().map(Numbers::decimal).reduce(BigDecimal.ZERO, BigDecimal::add);
    }

    private static @Nullable Number as(ValueType type, BigDecimal exact) {
        return switch (type) {
            case INT64 -> Numbers.whole(exact.toBigInteger());
            case DOUBLE -> Numbers.finite(exact.doubleValue());
            default -> exact;
        };
    }
}
