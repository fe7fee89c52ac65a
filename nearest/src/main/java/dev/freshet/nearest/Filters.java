package dev.freshet.nearest;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.freshet.decoding.Json;
import dev.freshet.decoding.ObjectDecoder;
import dev.freshet.definition.ColumnSpec;
import dev.freshet.definition.Names;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import dev.freshet.planner.IndexPlan;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Reads a call's filter: an object with a value for some of an index's columns, or an array of values of which any will do. */
final class Filters {
    private static final int MOST_VALUES = 1000;

    private Filters() {}

    /** By place in a row, the values of which it must have one. */
    static Map<Integer, Set<Object>> read(IndexPlan index, byte[] json) {
        Map<Integer, Set<Object>> filter = new HashMap<>();
        return Json.readObject(json, in -> {
            for (String name = in.nextFieldName(); name != null; name = in.nextFieldName()) {
                IndexPlan.Filter column = find(index, name);
                if (filter.put(column.place(), valuesOf(column.column(), in)) != null) {
                    throw RequestException.badInput("the filter " + Messages.quote(name) + " is given twice");
                }
            }
            return filter;
        });
    }

    private static IndexPlan.Filter find(IndexPlan index, String name) {
        List<String> known =
                index.filters().stream().map(filter -> filter.column().name()).toList();
        return index.filters().stream()
                .filter(filter -> Names.fold(filter.column().name()).equals(Names.fold(name)))
                .findAny()
                .orElseThrow(() -> RequestException.badInput(
                        known.isEmpty()
                                ? "index '" + index.name() + "' has no filters; declare them with filteredBy(...)"
                                : Messages.unknown("filter", name, known)));
    }

    private static Set<Object> valuesOf(ColumnSpec column, JsonParser in) throws IOException {
        ObjectDecoder decoder = new ObjectDecoder(List.of(column), ZoneOffset.UTC, any -> true);
        if (in.nextToken() != JsonToken.START_ARRAY) {
            return Set.of(valueOf(column, decoder, in));
        }
        Set<Object> values = new HashSet<>();
        for (int count = 1; in.nextToken() != JsonToken.END_ARRAY; count++) {
            if (count > MOST_VALUES) {
                throw new RequestException(
                        RequestException.Kind.TOO_LARGE,
                        "the filter '" + column.name() + "' has more than the limit of " + MOST_VALUES + " values");
            }
            values.add(valueOf(column, decoder, in));
        }
        return values;
    }

    /** It goes through the decoder of events, so that a value means here what it did there. */
    private static Object valueOf(ColumnSpec column, ObjectDecoder decoder, JsonParser in) throws IOException {
        ByteArrayOutputStream object = new ByteArrayOutputStream();
        try (JsonGenerator out = Json.FACTORY.createGenerator(object)) {
            out.writeStartObject();
            out.writeFieldName(column.name());
            if (in.currentToken().isNumeric()) {
                out.writeNumber(in.getText());
            } else {
                out.copyCurrentStructure(in);
            }
            out.writeEndObject();
        }
        Object value = decoder.decode(object.toByteArray())[0];
        if (value == null) {
            throw RequestException.badInput(
                    "the filter '" + column.name() + "' has no value; leave it out to take every row");
        }
        return value;
    }
}
