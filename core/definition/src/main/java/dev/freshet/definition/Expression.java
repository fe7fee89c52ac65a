package dev.freshet.definition;

import dev.freshet.store.value.ValueType;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** How a feature is computed. */
public sealed interface Expression {
    ValueType type();

    /** The length of a vector, or 1. */
    default int width() {
        return 1;
    }

    default List<Expression> operands() {
        return List.of();
    }

    /** The expressions without operands beneath this one, from left to right. */
    default Stream<Expression> leaves() {
        return operands().isEmpty() ? Stream.of(this) : operands().stream().flatMap(Expression::leaves);
    }

    /** Those, each after the leaves of the keys that it was given. */
    default Stream<Expression> deepLeaves() {
        return leaves().flatMap(leaf -> leaf instanceof Stored stored
                ? Stream.concat(stored.keys().values().stream().flatMap(Expression::deepLeaves), Stream.of(leaf))
                : Stream.of(leaf));
    }

    /** This with each leaf replaced. */
    default Expression withLeaves(UnaryOperator<Expression> change) {
        return change.apply(this);
    }

    /** The values among some expressions that are read from timelines. */
    static Stream<Stored> stored(Stream<Expression> leaves) {
        return leaves.filter(Stored.class::isInstance).map(Stored.class::cast);
    }

    /** An expression with a key for an entity, wherever it needs one and has none. */
    static Expression withKey(Expression expression, String entity, Expression key) {
        return expression.withLeaves(leaf -> {
            if (!(leaf instanceof Stored stored)) {
                return leaf;
            }
            Map<String, Expression> keys = new TreeMap<>(stored.keys());
            keys.replaceAll((name, given) -> withKey(given, entity, key));
            if (stored.entities().contains(entity)) {
                keys.putIfAbsent(entity, key);
            }
            return new Stored(stored.scope(), stored.measure(), keys);
        });
    }

    /**
     * A value that is read from a timeline.
     *
     * @param keys by entity, what gives its key; the others come from the request or the event
     */
    record Stored(Scope scope, Measure measure, Map<String, Expression> keys) implements Expression {
        public Stored(Scope scope, Measure measure) {
            this(scope, measure, Map.of());
        }

        public List<String> entities() {
            return scope.key().entities();
        }

        /** What is worked out for each event that its timeline takes. */
        public Stream<Expression> perEvent() {
            return Stream.concat(scope.perEvent(), Stream.ofNullable(measure.input()));
        }

        @Override
        public ValueType type() {
            return isLinked() ? ValueType.LIST : measure.type();
        }

        /** Whether it is read for each of a list of keys; see {@link Links}. */
        public boolean isLinked() {
            return keys.values().stream().anyMatch(key -> key.type() == ValueType.LIST);
        }

        @Override
        public int width() {
            Expression input = measure.input();
            if (input == null || type() != ValueType.VECTOR) {
                return 1;
            }
            // A window that restarts has the embedding last in a list.
            return input.type() == ValueType.LIST ? input.operands().get(1).width() : input.width();
        }
    }

    /** A column of the event in hand. */
    record Field(String source, int column, String name, ValueType type, int width) implements Expression {
        public static Field of(String source, int index, ColumnSpec column) {
            return new Field(
                    source,
                    index,
                    column.name(),
                    column.type(),
                    Math.max(1, column.limits().dimension()));
        }
    }

    /** A fixed value. A vector is a list, so that it can be compared. */
    record Constant(Object value, ValueType type) implements Expression {}

    /** An operation on other values. */
    record Apply(Operation operation, List<Expression> operands) implements Expression {
        @Override
        public ValueType type() {
            return operation.type();
        }

        @Override
        public int width() {
            return type() == ValueType.VECTOR
                    ? operands.get(operands.size() - 1).width()
                    : 1;
        }

        @Override
        public Expression withLeaves(UnaryOperator<Expression> change) {
            return new Apply(
                    operation,
                    operands.stream().map(operand -> operand.withLeaves(change)).toList());
        }
    }

    /** A value, or another where it is missing. */
    record OrElse(Expression value, Expression fallback) implements Expression {
        @Override
        public ValueType type() {
            return fallback.type();
        }

        @Override
        public int width() {
            return value.width();
        }

        @Override
        public List<Expression> operands() {
            return List.of(value, fallback);
        }

        @Override
        public Expression withLeaves(UnaryOperator<Expression> change) {
            return new OrElse(value.withLeaves(change), fallback.withLeaves(change));
        }
    }
}
