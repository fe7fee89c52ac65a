package dev.freshet.api;

import static java.util.Objects.requireNonNull;

import dev.freshet.definition.Expression;
import dev.freshet.definition.FeatureSpec;
import dev.freshet.definition.Links;
import dev.freshet.definition.Measure;
import dev.freshet.definition.Operations;
import dev.freshet.definition.Signature;
import dev.freshet.store.aggregate.Aggregate;
import dev.freshet.store.value.ValueType;
import java.time.ZoneId;
import java.time.temporal.ChronoField;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A value that can be served and given to a model. A derived feature needs a {@linkplain #named name} for that. */
public sealed class Feature implements Features permits NumberFeature, Condition {
    final Definitions definitions;
    final @Nullable String name;
    final Expression expression;

    Feature(Definitions definitions, @Nullable String name, Expression expression) {
        this.definitions = definitions;
        this.name = name;
        this.expression = expression;
    }

    /** This feature under a name of letters, digits and underscores. */
    public Feature named(String newName) {
        return new Feature(definitions, definitions.declare(newName, expression), expression);
    }

    /** This text feature with a default where it is missing. It keeps its name. */
    public Feature orElse(String fallback) {
        return expecting(ValueType.STRING).withDefault(new Expression.Constant(fallback, ValueType.STRING));
    }

    /** This embedding, with zeros where it is missing. It keeps its name. */
    public Feature orZeros() {
        return expecting(ValueType.VECTOR)
                .withDefault(new Expression.Constant(Collections.nCopies(expression.width(), 0f), ValueType.VECTOR));
    }

    /** This feature, or another of the same type where it is missing. The result has no name. */
    public Feature orElse(Feature other) {
        List<Expression> both = alongside(other);
        return derived(new Expression.OrElse(both.get(0), both.get(1)));
    }

    /**
     * This feature of another key: the one that {@code key} gives for an entity. That may be a field of the event, for
     * an entity in a second role, or a value of a table, for a foreign key. The result has no name.
     */
    public Feature forKey(Entity<?> entity, Feature key) {
        entity.requireKey(subject(), key.expression);
        key.requireNoLinks();
        Expression bound = Expression.withKey(expression, entity.spec.name(), key.expression);
        if (bound.equals(expression)) {
            throw new DefinitionException(
                    subject(), "it is not kept by '" + entity.spec.name() + "', or has that key already");
        }
        return derived(bound);
    }

    /** Whether this has no value. */
    public Condition isMissing() {
        return derived(Operations.isMissing(expression)).asCondition();
    }

    /** Whether this equals another feature, or a constant: a text, an enum, a number, a boolean or an instant. */
    public Condition is(Object other) {
        return compare("=", other);
    }

    /** Whether this equals one of some constants. */
    public Condition isOneOf(Object first, Object... more) {
        return Stream.of(more).map(this::is).reduce(is(first), Condition::or);
    }

    /** Whether this list holds a constant, or the value of another feature. */
    public Condition contains(Object value) {
        return derived(Operations.contains(expecting(ValueType.LIST).expression, operand(value)))
                .asCondition();
    }

    /** How often one value occurs, given counts by value. It may be a constant or a feature. */
    public NumberFeature countOf(Object value) {
        return derived(Operations.countOf(expecting(ValueType.COUNTS).expression, operand(value)))
                .asNumber();
    }

    /** One category's number, given sums or means by category. It is a double, and missing if the category has none. */
    public NumberFeature numberOf(Object category) {
        Expression wanted = expecting(ValueType.NUMBERS).operand(category);
        Expression categories = categoriesOf(expression);
        if (categories != null) {
            if (!areComparable(categories.type(), wanted.type())) {
                throw new DefinitionException(
                        subject(),
                        "its categories are of type " + categories.type().label()
                                + ", so numberOf cannot take one of type "
                                + wanted.type().label());
            }
            if (wanted instanceof Expression.Constant constant) {
                definitions.requirePossible(subject(), categories, constant.value());
            }
        }
        return derived(Operations.numberOf(expression, wanted)).asNumber();
    }

    /** What gives each event its category, or null if that cannot be told. */
    private static @Nullable Expression categoriesOf(Expression numbers) {
        if (numbers instanceof Expression.OrElse either) {
            return categoriesOf(either.value());
        }
        if (!(numbers instanceof Expression.Stored stored && stored.measure() instanceof Measure.Windowed windowed)) {
            return null;
        }
        Aggregate function = windowed.function();
        Expression input = requireNonNull(windowed.input());
        if (function.inner() != null) {
            // A window that restarts has the input last in a list.
            input = input.operands().get(1);
            function = function.inner();
        }
        return function.kind() == Aggregate.Kind.SUM_BY || function.kind() == Aggregate.Kind.MEAN_BY
                ? input.operands().get(0)
                : null;
    }

    private static boolean areComparable(ValueType one, ValueType other) {
        return one == other || (one.isNumber() && other.isNumber());
    }

    /** A part of this time as it reads in a zone, such as {@code ChronoField.MONTH_OF_YEAR}. */
    public NumberFeature calendar(ChronoField part, ZoneId in) {
        return derived(Operations.calendar(expecting(ValueType.TIME).expression, part, in))
                .asNumber();
    }

    /** The seconds from an earlier time to this one. */
    public NumberFeature secondsSince(Feature earlier) {
        return derived(Operations.secondsBetween(
                        earlier.expecting(ValueType.TIME).expression, expecting(ValueType.TIME).expression))
                .asNumber();
    }

    /** The dot product of two embeddings of one dimension. */
    public NumberFeature dot(Feature other) {
        return derived(Operations.dot(
                        expecting(ValueType.VECTOR).expression, alongside(other).get(1)))
                .asNumber();
    }

    /** The cosine of the angle between two embeddings, missing if either is all zeros. */
    public NumberFeature cosine(Feature other) {
        return derived(Operations.cosine(
                        expecting(ValueType.VECTOR).expression, alongside(other).get(1)))
                .asNumber();
    }

    /** This feature with arithmetic on offer, where the compiler cannot see that it is a number. */
    public NumberFeature asNumber() {
        if (!expression.type().isNumber()) {
            throw isNot("a number");
        }
        return new NumberFeature(definitions, name, expression);
    }

    /** This boolean feature as a condition. */
    public Condition asCondition() {
        return new Condition(definitions, name, expecting(ValueType.BOOLEAN).expression);
    }

    @Override
    public List<Feature> toList() {
        return List.of(this);
    }

    Feature withDefault(Expression.Constant fallback) {
        Expression defaulted = new Expression.OrElse(expression, fallback);
        if (name != null) {
            definitions.refine(new FeatureSpec(name, expression), defaulted);
        }
        return new Feature(definitions, name, defaulted);
    }

    /** What is built on it could not say that a cap has cut it. */
    void requireNoLinks() {
        if (Links.in(expression).findAny().isPresent()) {
            throw new DefinitionException(
                    subject(), "it is over links, so it cannot be a key, a filter or an aggregate's input");
        }
    }

    Feature derived(Expression from) {
        return new Feature(definitions, null, from);
    }

    Condition compare(String sign, Object other) {
        Expression right = operand(other);
        ValueType type = expression.type();
        if (!type.isScalar() || !areComparable(type, right.type())) {
            throw new DefinitionException(
                    subject(),
                    "its type is " + type.label() + ", so it cannot be compared with a "
                            + right.type().label());
        }

        return derived(Operations.compare(sign, expression, right)).asCondition();
    }

    /** Another feature, or a constant. */
    Expression operand(Object value) {
        if (value instanceof Feature feature) {
            return feature.expression;
        }
        Expression.Constant constant = JavaTypes.constant(subject(), value);
        definitions.requirePossible(subject(), expression, constant.value());
        return constant;
    }

    /** This and another, as expressions of one type. */
    List<Expression> alongside(Feature other) {
        Expression right = other.expression;
        if (expression.type() == right.type() && expression.width() == right.width()) {
            return List.of(expression, right);
        } else if (expression.type().isNumber() && right.type().isNumber()) {
            return List.of(
                    Operations.convert(expression, ValueType.DOUBLE), Operations.convert(right, ValueType.DOUBLE));
        }
        throw new DefinitionException(
                subject(),
                "its type is " + Signature.typeOf(expression) + ", but that of " + other.subject() + " is "
                        + Signature.typeOf(right));
    }

    String subject() {
        return name == null ? "a derived feature" : "feature '" + name + "'";
    }

    private Feature expecting(ValueType type) {
        if (expression.type() != type) {
            throw isNot("a " + type.label());
        }
        return this;
    }

    private DefinitionException isNot(String expected) {
        return new DefinitionException(
                subject(), "its type is " + expression.type().label() + ", not " + expected);
    }
}
