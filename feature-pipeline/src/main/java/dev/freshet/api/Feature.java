package dev.freshet.api;

import dev.freshet.pipeline.definition.Expression;
import dev.freshet.pipeline.definition.FeatureSpec;
import dev.freshet.store.value.ValueType;
import java.util.Collections;
import java.util.List;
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
