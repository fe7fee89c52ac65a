package dev.freshet.decoding;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import dev.freshet.definition.ColumnSpec;
import dev.freshet.definition.Names;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import java.io.IOException;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Picks columns out of a JSON object in one pass. Names match whatever their case and separators, and a nested column
 * may also be given flat, under its path with dots. It is safe for many threads.
 */
public final class ObjectDecoder {
    /** A field that is a column, has columns beneath it, or is ignored. */
    private static final class Field {
        static final Field IGNORED = new Field();
        static final int MOST_SPELLINGS = 1024;

        final Map<String, Field> children = new HashMap<>();
        final Map<String, Field> dotted = new HashMap<>();
        final Map<String, Field> bySpelling = new ConcurrentHashMap<>();
        int column = -1;

        Field child(String spelling) {
            Field child = bySpelling.get(spelling);
            if (child == null) {
                String folded = Names.fold(spelling);
                child = children.getOrDefault(
                        folded, spelling.contains(".") ? dotted.getOrDefault(folded, IGNORED) : IGNORED);
                if (bySpelling.size() < MOST_SPELLINGS) {
                    bySpelling.put(spelling, child);
                }
            }
            return child;
        }
    }

    private final List<ColumnSpec> columns;
    private final List<ColumnReader> readers;
    private final Field root = new Field();

    /** A decoder for the columns that {@code wanted} accepts. The others stay null. */
    public ObjectDecoder(List<ColumnSpec> columns, ZoneId zone, Predicate<ColumnSpec> wanted) {
        this.columns = columns;
        readers = columns.stream().map(column -> new ColumnReader(column, zone)).toList();
        for (int index = 0; index < columns.size(); index++) {
            ColumnSpec column = columns.get(index);
            if (wanted.test(column)) {
                Field field = root;
                for (String step : column.path()) {
                    field = field.children.computeIfAbsent(Names.fold(step), name -> new Field());
                }
                field.column = index;
                root.dotted.put(Names.fold(column.label()), field);
            }
        }
    }

    /** The value of each column, null where the object has none. */
    public @Nullable Object[] decode(byte[] json) {
        @Nullable Object[] values = new Object[columns.size()];
        return Json.readObject(json, in -> {
            readFields(in, root, values);
            return values;
        });
    }

    /** Refuses a field that is nearly the name of a column which the object lacks, and would otherwise be passed over. */
    public void refuseMisspelled(byte[] json) {
        Set<String> given = Json.readObject(json, in -> {
            Set<String> names = new HashSet<>();
            for (String name = in.nextFieldName(); name != null; name = in.nextFieldName()) {
                names.add(name);
                in.nextToken();
                in.skipChildren();
            }
            return names;
        });
        for (String name : given) {
            if (root.child(name) == Field.IGNORED) {
                // Any two short names are near each other.
                List<String> lacking = root.children.keySet().stream()
                        .filter(column -> column.length() > 5
                                && given.stream().map(Names::fold).noneMatch(column::equals))
                        .toList();
                if (Messages.isMisspelled(Names.fold(name), lacking)) {
                    throw RequestException.badInput(Messages.unknown(
                            "field",
                            name,
                            columns.stream().map(ColumnSpec::label).toList()));
                }
            }
        }
    }

    /** A column's value from text that is not in the object. */
    @Nullable
    Object fromText(int column, String text) {
        return readers.get(column).read(text);
    }

    private void readFields(JsonParser in, Field parent, @Nullable Object[] values) throws IOException {
        for (String name = in.nextFieldName(); name != null; name = in.nextFieldName()) {
            Field field = parent.child(name);
            JsonToken token = in.nextToken();
            if (field.column >= 0) {
                readColumn(in, field.column, values);
            } else if (field.children.isEmpty() || token == JsonToken.VALUE_NULL) {
                in.skipChildren();
            } else if (token == JsonToken.START_OBJECT) {
                readFields(in, field, values);
            } else {
                throw RequestException.badInput(
                        "field " + Messages.quote(name) + ": expected an object, but found " + Json.describe(in));
            }
        }
    }

    private void readColumn(JsonParser in, int column, @Nullable Object[] values) throws IOException {
        try {
            Object value = readers.get(column).read(in);
            if (values[column] != null && !Objects.deepEquals(values[column], value)) {
                throw RequestException.badInput("it is given twice, with different values");
            }
            values[column] = value;
        } catch (RequestException refused) {
            throw refused.at(place(column));
        } catch (JsonProcessingException malformed) {
            throw RequestException.badInput(Json.complaint(malformed)).at(place(column));
        }
    }

    String place(int column) {
        return "field '" + columns.get(column).label() + "'";
    }
}
