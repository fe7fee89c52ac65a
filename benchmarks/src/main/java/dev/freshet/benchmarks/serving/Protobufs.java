package dev.freshet.benchmarks.serving;

import dev.freshet.v1.Fields;
import dev.freshet.v1.Value;
import java.util.List;
import java.util.Map;

/** Parts of requests and answers. */
final class Protobufs {
    private Protobufs() {}

    static Fields.Builder integers(Map<String, Long> values) {
        Fields.Builder fields = Fields.newBuilder();
        values.forEach((name, value) ->
                fields.putFields(name, Value.newBuilder().setInteger(value).build()));
        return fields;
    }

    static Value number(double number) {
        return Value.newBuilder().setNumber(number).build();
    }

    static List<Double> numbers(List<Value> values) {
        return values.stream()
                .map(value -> value.hasInteger()
                        ? (double) value.getInteger()
                        : value.hasNumber() ? value.getNumber() : Double.NaN)
                .toList();
    }
}
