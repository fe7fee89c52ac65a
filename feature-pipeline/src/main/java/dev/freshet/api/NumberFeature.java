package dev.freshet.api;

import dev.freshet.pipeline.definition.Expression;
import dev.freshet.pipeline.definition.Operator;
import dev.freshet.store.value.Numbers;
import dev.freshet.store.value.ValueType;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/**
 * A feature that is a number. What is derived from a missing value is missing, and so is a result that is undefined or
 * infinite. Arithmetic on integers and decimals is exact; a quotient, or anything with a double in it, is a double.
 */
public final class NumberFeature extends Feature {
    NumberFeature(Definitions definitions, @Nullable String name, Expression expression) {
        super(definitions, name, expression);
    }

    @Override
    public NumberFeature named(String newName) {
        return super.named(newName).asNumber();
    }

    /** This feature with a default where it is missing. It keeps its name and its type. */
    public NumberFeature orElse(Number fallback) {
        BigDecimal exact = Numbers.decimal((Number) constant(fallback).value());
        ValueType type = expression.type();
        if (type == ValueType.INT64 && exact.stripTrailingZeros().scale() > 0) {
            throw new DefinitionException(subject(), "it is an integer, so its default cannot be " + fallback);
        }
        Object value = switch (type) {
            case INT64 -> Numbers.whole(exact.toBigInteger());
            case DOUBLE -> exact.doubleValue();
            default -> exact;
        };
        return withDefault(new Expression.Constant(value, type)).asNumber();
    }

    /** The sum. */
    public NumberFeature plus(NumberFeature other) {
        return apply(Operator.PLUS, other.expression).asNumber();
    }

    /** The sum with a constant. */
    public NumberFeature plus(Number other) {
        return apply(Operator.PLUS, constant(other)).asNumber();
    }

    /** The difference. */
    public NumberFeature minus(NumberFeature other) {
        return apply(Operator.MINUS, other.expression).asNumber();
    }

    /** The difference from a constant. */
    public NumberFeature minus(Number other) {
        return apply(Operator.MINUS, constant(other)).asNumber();
    }

    /** The product. */
    public NumberFeature times(NumberFeature other) {
        return apply(Operator.TIMES, other.expression).asNumber();
    }

    /** The product with a constant. */
    public NumberFeature times(Number other) {
        return apply(Operator.TIMES, constant(other)).asNumber();
    }

    /** The quotient, missing where the divisor is zero. */
    public NumberFeature dividedBy(NumberFeature divisor) {
        return apply(Operator.DIVIDED_BY, divisor.expression).asNumber();
    }

    /** The quotient by a constant. */
    public NumberFeature dividedBy(Number divisor) {
        return apply(Operator.DIVIDED_BY, constant(divisor)).asNumber();
    }

    /** Whether this is the bound or more. */
    public Condition atLeast(Number bound) {
        return apply(Operator.AT_LEAST, constant(bound)).asCondition();
    }

    /** Whether this is the bound or less. */
    public Condition atMost(Number bound) {
        return apply(Operator.AT_MOST, constant(bound)).asCondition();
    }

    private Feature apply(Operator operator, Expression other) {
        return new Feature(definitions, null, new Expression.Binary(operator, expression, other));
    }

    private Expression.Constant constant(Number number) {
        if (number instanceof Double || number instanceof Float) {
            if (!Double.isFinite(number.doubleValue())) {
                throw new DefinitionException(subject(), "a constant must be finite, not " + number);
            }
            return new Expression.Constant(number.doubleValue(), ValueType.DOUBLE);
        }
        BigDecimal exact = new BigDecimal(number.toString());
        return number instanceof BigDecimal
                ? new Expression.Constant(exact, ValueType.DECIMAL)
                : new Expression.Constant(Numbers.whole(exact.toBigIntegerExact()), ValueType.INT64);
    }
}
