package dev.freshet.pipeline.plan;

import dev.freshet.pipeline.definition.Expression;
import dev.freshet.store.value.ValueType;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An expression, made ready to run on a selection's inputs. */
interface Formula {
    @Nullable
    Object on(@Nullable Object[] inputs);

    /** Compiles an expression whose fields and stored values are at their places in {@code places}. */
    static Formula of(Expression expression, List<Expression> places) {
        List<Formula> operands = expression.operands().stream()
                .map(operand -> of(operand, places))
                .toList();
        if (expression instanceof Expression.Constant constant) {
            Object value = constant.value() instanceof List<?> elements ? vectorOf(elements) : constant.value();
            return inputs -> value;
        } else if (expression instanceof Expression.Binary binary) {
            ValueType type = binary.type();
            return inputs -> operands.get(0).on(inputs) instanceof Number left
                            && operands.get(1).on(inputs) instanceof Number right
                    ? binary.operator().apply(left, right, type)
                    : null;
        } else if (expression instanceof Expression.OrElse) {
            return inputs -> {
                Object value = operands.get(0).on(inputs);
                return value != null ? value : operands.get(1).on(inputs);
            };
        } else if (expression instanceof Expression.CalendarPart calendar) {
            return inputs -> operands.get(0).on(inputs) instanceof Instant time
                    ? time.atZone(calendar.zone()).getLong(calendar.part())
                    : null;
        } else if (expression instanceof Expression.Indicator) {
            return inputs -> operands.get(0).on(inputs) instanceof Boolean condition ? (condition ? 1L : 0L) : null;
        }
        int place = places.indexOf(expression);
        return inputs -> inputs[place];
    }

    private static float[] vectorOf(List<?> elements) {
        float[] vector = new float[elements.size()];
        for (int i = 0; i < vector.length; i++) {
            vector[i] = ((Number) elements.get(i)).floatValue();
        }
        return vector;
    }
}
