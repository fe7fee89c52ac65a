package dev.freshet.api;

import dev.freshet.definition.Expression;
import dev.freshet.definition.Operations;
import dev.freshet.definition.Operator;
import dev.freshet.store.value.Numbers;
import dev.freshet.store.value.ValueType;
import java.math.BigDecimal;
import java.util.List;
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

    @Override
    public NumberFeature forKey(Entity<?> entity, Feature key) {
        return super.forKey(entity, key).asNumber();
    }

    /** The great-circle distance in kilometres between two places given in degrees, missing if one is off the globe. */
    public static NumberFeature kilometresBetween(
            NumberFeature latitude,
            NumberFeature longitude,
            NumberFeature otherLatitude,
            NumberFeature otherLongitude) {
        return latitude.derived(Operations.kilometres(List.of(
                        latitude.expression,
                        longitude.expression,
                        otherLatitude.expression,
                        otherLongitude.expression)))
                .asNumber();
    }

    /** This number, or another where it is missing. The result has no name. */
    public NumberFeature orElse(NumberFeature other) {
        return super.orElse(other).asNumber();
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

    /** The value without its sign. */
    public NumberFeature abs() {
        return lessThan(0).choose(times(-1), this);
    }

    /** The square root. */
    public NumberFeature sqrt() {
        return derived(Operations.real("sqrt", expression)).asNumber();
    }

    /** The natural logarithm. */
    public NumberFeature log() {
        return derived(Operations.real("log", expression)).asNumber();
    }

    /** Whether this is the bound or more. */
    public Condition atLeast(Number bound) {
        return compare(">=", bound);
    }

    /** Whether this is another number or more. */
    public Condition atLeast(NumberFeature bound) {
        return compare(">=", bound);
    }

    /** Whether this is the bound or less. */
    public Condition atMost(Number bound) {
        return compare("<=", bound);
    }

    /** Whether this is another number or less. */
    public Condition atMost(NumberFeature bound) {
        return bound.atLeast(this);
    }

    /** Whether this is more than the bound. */
    public Condition moreThan(Number bound) {
        return compare(">", bound);
    }

    /** Whether this is more than another number. */
    public Condition moreThan(NumberFeature bound) {
        return compare(">", bound);
    }

    /** Whether this is less than the bound. */
    public Condition lessThan(Number bound) {
        return compare("<", bound);
    }

    /** Whether this is less than another number. */
    public Condition lessThan(NumberFeature bound) {
        return bound.moreThan(this);
    }

    private Feature apply(Operator operator, Expression other) {
        return derived(Operations.arithmetic(operator, expression, other));
    }

    private Expression.Constant constant(Number number) {
        return JavaTypes.constant(subject(), number);
    }
}
