package dev.freshet.api;

import dev.freshet.pipeline.definition.Expression;
import dev.freshet.store.value.ValueType;
import org.jspecify.annotations.Nullable;

/** A feature that is true or false. */
public final class Condition extends Feature {
    Condition(Definitions definitions, @Nullable String name, Expression expression) {
        super(definitions, name, expression);
    }

    @Override
    public Condition named(String newName) {
        return super.named(newName).asCondition();
    }

    /** This condition with a default where it is missing. It keeps its name. */
    public Condition orElse(boolean fallback) {
        return withDefault(new Expression.Constant(fallback, ValueType.BOOLEAN)).asCondition();
    }

    /** 1 where this is true and 0 where it is false. */
    @Override
    public NumberFeature asNumber() {
        return new NumberFeature(definitions, null, new Expression.Indicator(expression));
    }
}
