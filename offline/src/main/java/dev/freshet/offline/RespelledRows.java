package dev.freshet.offline;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.freshet.pipeline.decoding.Json;
import dev.freshet.pipeline.definition.Names;
import dev.freshet.pipeline.error.RequestException;
import dev.freshet.store.value.ValueType;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/**
 * Passes JSON rows on with their fields renamed and their dates as ISO 8601. A row that needs neither stays as it is,
 * and so does one that is malformed.
 */
final class RespelledRows implements Rows {
    private final FileOptions options;
    private final UnaryOperator<String> dates;
    private final Rows rows;
    private final Set<String> times;
    private final Map<String, String> folded = new HashMap<>();

    RespelledRows(FileOptions options, Wanted wanted, UnaryOperator<String> dates, Rows rows) {
        this.options = options;
        this.dates = dates;
        this.rows = rows;
        times = wanted.columns().stream()
                .filter(column -> column.type() == ValueType.TIME)
                .map(column -> Names.fold(column.label()))
                .collect(Collectors.toSet());
    }

    @Override
    public void fields(List<String> names) {
        rows.fields(names.stream().map(options::renamed).toList());
    }

    @Override
    public void refuse(long line, String text, String reason) {
        rows.refuse(line, text, reason);
    }

    @Override
    public void accept(long line, byte[] json) {
        byte[] respelled = json;
        try {
            respelled = options.renames().isEmpty() && !hasOtherDates(json) ? json : rewritten(json);
        } catch (RequestException malformed) {
            // The decoder of events says more about it.
        }
        rows.accept(line, respelled);
    }

    private boolean hasOtherDates(byte[] json) {
        return !times.isEmpty()
                && Json.read(json, in -> {
                    boolean found = false;
                    while (in.nextToken() != null) {
                        found |= isDate(in) && !dates.apply(in.getText()).equals(in.getText());
                    }
                    return found;
                });
    }

    private byte[] rewritten(byte[] json) {
        return Json.read(json, in -> {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream(json.length);
            try (JsonGenerator out = Json.FACTORY.createGenerator(bytes)) {
                while (in.nextToken() != null) {
                    if (in.currentToken() == JsonToken.FIELD_NAME) {
                        out.writeFieldName(nameOf(in.getParsingContext()));
                    } else if (isDate(in)) {
                        out.writeString(dates.apply(in.getText()));
                    } else if (in.currentToken().isNumeric()) {
                        out.writeNumber(in.getText());
                    } else {
                        out.copyCurrentEvent(in);
                    }
                }
            }
            return bytes.toByteArray();
        });
    }

    private boolean isDate(JsonParser in) throws IOException {
        return (in.currentToken() == JsonToken.VALUE_STRING
                        || (in.currentToken() == JsonToken.VALUE_NUMBER_INT && in.getTextLength() != 13))
                && times.contains(foldedPath(in.getParsingContext()));
    }

    private String foldedPath(com.fasterxml.jackson.core.JsonStreamContext place) {
        if (!place.inObject()) {
            return place.inRoot() ? "" : "[";
        }
        if (folded.size() > 10_000) {
            folded.clear();
        }
        return foldedPath(place.getParent()) + folded.computeIfAbsent(nameOf(place), Names::fold);
    }

    private String nameOf(com.fasterxml.jackson.core.JsonStreamContext place) {
        return options.renames().isEmpty() || !place.getParent().inRoot()
                ? place.getCurrentName()
                : options.renamed(place.getCurrentName());
    }
}
