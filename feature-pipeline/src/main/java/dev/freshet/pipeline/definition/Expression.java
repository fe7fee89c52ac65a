package dev.freshet.pipeline.definition;

import dev.freshet.store.aggregate.Aggregate;
import dev.freshet.store.value.ValueType;
import java.time.ZoneId;
import java.time.temporal.ChronoField;
import java.util.List;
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

    /** A value that is read from a timeline. */
    sealed interface Stored extends Expression {
        String source();

        KeySpec key();

        /** The index of the source's column that is read, or -1 for none. */
        int column();
    }

    /** An aggregate over a sliding window, whose durations are in milliseconds. A resolution of 0 is exact. */
    record Windowed(
            String source,
            KeySpec key,
            Aggregate.Kind kind,
            int column,
            ValueType input,
            long size,
            long delay,
            long resolution)
            implements Stored {
        @Override
        public ValueType type() {
            return kind.resultFor(input);
        }
    }

    /** A column of a key's latest row. */
    record Latest(String source, KeySpec key, int column, ValueType type, int width) implements Stored {}

    /** A column of the event in hand. */
    record Field(String source, int column, ValueType type, int width) implements Expression {}

    /** A fixed value. */
    record Constant(Object value, ValueType type) implements Expression {}

    /** An operator on two values, missing if either is. */
    record Binary(Operator operator, Expression left, Expression right) implements Expression {
        @Override
        public ValueType type() {
            return operator.resultFor(left.type(), right.type());
        }

        @Override
        public List<Expression> operands() {
            return List.of(left, right);
        }
    }

    /** A value, or another where it is missing. */
    record OrElse(Expression value, Constant fallback) implements Expression {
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
    }

    /** A part of a time, as it reads in a zone. */
    record CalendarPart(Expression time, ChronoField part, ZoneId zone) implements Expression {
        @Override
        public ValueType type() {
            return ValueType.INT64;
        }

        @Override
        public List<Expression> operands() {
            return List.of(time);
        }
    }

    /** 1 for true and 0 for false. */
    record Indicator(Expression condition) implements Expression {
        @Override
        public ValueType type() {
            return ValueType.INT64;
        }

        @Override
        public List<Expression> operands() {
            return List.of(condition);
        }
    }
}
