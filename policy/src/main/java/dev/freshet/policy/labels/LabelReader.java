package dev.freshet.policy.labels;

import com.fasterxml.jackson.core.JsonToken;
import dev.freshet.decoding.Json;
import dev.freshet.decoding.ObjectDecoder;
import dev.freshet.definition.ColumnSpec;
import dev.freshet.definition.Names;
import dev.freshet.error.RequestException;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.store.value.ValueType;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads labels from JSON objects, wherever they come from. Other fields are passed over. It is safe for many threads. */
public final class LabelReader {
    private static final long FURTHEST_AHEAD = Duration.ofHours(1).toMillis();
    private static final int LONGEST_ID = 1000;

    private final List<ColumnSpec> columns;
    private final ObjectDecoder decoder;

    /** For ids of a column, which are called as it is, or else {@code id}. */
    public LabelReader(ColumnSpec id, String labelField) {
        columns = Stream.concat(
                        Stream.of(
                                ColumnSpec.of(labelField, ValueType.STRING, true),
                                ColumnSpec.of("known_at", ValueType.TIME, false)),
                        Stream.of(id.name(), "id")
                                .distinct()
                                .map(name -> new ColumnSpec(
                                        name,
                                        List.of(name),
                                        id.type(),
                                        id.name().equals("id"),
                                        ColumnSpec.Carrier.VALUE,
                                        id.limits())))
                .toList();
        decoder = new ObjectDecoder(columns, ZoneOffset.UTC, column -> !column.equals(columns.get(0)));
    }

    public LabelReader(ScorerPlan scorer) {
        this(scorer.idColumn(), "label");
    }

    public List<ColumnSpec> columns() {
        return columns;
    }

    /** A label without a time was known when it was written. */
    public Label read(byte[] json, long writtenAt) {
        @Nullable Object[] row = decoder.decode(json);
        decoder.refuseMisspelled(json);
        String label = labelIn(json);
        String id = Objects.toString(row[2] != null ? row[2] : row[row.length - 1], "");
        if (id.isBlank() || label.isBlank()) {
            throw RequestException.badInput(
                    "'" + (id.isBlank() ? "id" : columns.get(0).name()) + "' is required, but missing");
        } else if (id.length() > LONGEST_ID) {
            throw RequestException.badInput("the id is longer than the limit of " + LONGEST_ID + " characters");
        }
        long knownAt = row[1] instanceof Instant time ? time.toEpochMilli() : writtenAt;
        if (knownAt > writtenAt + FURTHEST_AHEAD) {
            throw RequestException.badInput("'known_at' is in the future, so no correction could follow it");
        }
        return new Label(id, Label.Truth.parse(label), knownAt);
    }

    /** It may be text, a number or a boolean, which no one type of column takes. */
    private String labelIn(byte[] json) {
        String wanted = Names.fold(columns.get(0).name());
        return Json.readObject(json, in -> {
            String text = "";
            for (String field = in.nextFieldName(); field != null; field = in.nextFieldName()) {
                if (in.nextToken() != JsonToken.VALUE_NULL && Names.fold(field).equals(wanted)) {
                    text = in.getText();
                }
                in.skipChildren();
            }
            return text;
        });
    }
}
