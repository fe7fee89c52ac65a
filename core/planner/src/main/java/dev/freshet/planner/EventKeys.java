package dev.freshet.planner;

import static java.util.Objects.requireNonNull;

import dev.freshet.definition.ColumnSpec;
import dev.freshet.definition.Expression;
import dev.freshet.definition.KeySpec;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.ValueType;
import dev.freshet.store.value.Values;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The entity keys that a score names. Each has its entity's name, followed by a dot and its column where an event has several keys of one entity.
 */
public final class EventKeys {
    static final EventKeys NONE = new EventKeys(List.of());

    private record Key(String name, Expression value, Projection projection) {}

    private final List<Key> keys;

    private EventKeys(List<Key> keys) {
        this.keys = keys;
    }

    /** Those that a scorer's trigger looks up, and the columns that its events are kept by. */
    static EventKeys of(Trigger trigger) {
        SourcePlan events = trigger.source().declared();
        Stream<KeySpec.Part> lookedUp = trigger.selection().lookups().stream()
                .flatMap(lookup -> lookup.entities().stream()
                        .map(entity -> new KeySpec.Part(
                                entity, requireNonNull(lookup.computed().get(entity)))));
        // Its events may lack the columns of later revisions.
        Stream<KeySpec.Part> keptBy = Stream.concat(Stream.of(events), events.backfills().stream())
                .flatMap(source -> source.timelines().stream())
                .filter(timeline -> timeline.revision() <= trigger.revision())
                .flatMap(timeline -> timeline.scope().key().parts().stream())
                .filter(part -> part.value() instanceof Expression.Field && isIn(trigger.source(), part.value()));
        List<KeySpec.Part> parts = Stream.concat(lookedUp, keptBy)
                .filter(part -> part.value().type() != ValueType.LIST)
                .filter(part -> part.value().leaves().anyMatch(Expression.Field.class::isInstance))
                .distinct()
                .toList();
        return new EventKeys(parts.stream()
                .map(part -> new Key(nameOf(part, parts), part.value(), new Projection(List.of(part.value()))))
                .sorted(Comparator.comparing(Key::name))
                .toList());
    }

    private static String nameOf(KeySpec.Part part, List<KeySpec.Part> all) {
        List<KeySpec.Part> ofEntity = all.stream()
                .filter(other -> other.entity().equals(part.entity()))
                .toList();
        return ofEntity.size() == 1
                ? part.entity()
                : part.entity() + "."
                        + (part.value() instanceof Expression.Field field
                                        && field.name().matches("\\w+")
                                ? field.name()
                                : String.valueOf(ofEntity.indexOf(part) + 1));
    }

    private static boolean isIn(SourcePlan source, Expression value) {
        List<ColumnSpec> columns = source.spec().columns();
        return value.leaves()
                .allMatch(leaf -> !(leaf instanceof Expression.Field field)
                        || (field.column() < columns.size()
                                && columns.get(field.column()).name().equals(field.name())));
    }

    /** Without the keys that are looked up first, which an event of the source itself does not hold. */
    EventKeys within(SourcePlan source) {
        return new EventKeys(
                keys.stream().filter(key -> isIn(source, key.value())).toList());
    }

    /** The entity of a key's name. */
    public static String entityOf(String name) {
        int dot = name.indexOf('.');
        return dot < 0 ? name : name.substring(0, dot);
    }

    public List<String> names() {
        return keys.stream().map(Key::name).toList();
    }

    /** By name, those that an event has. */
    public Map<String, Object> in(byte[] cells) {
        Cells event = new Cells().moveTo(cells, 0);
        Map<String, Object> found = new LinkedHashMap<>();
        for (Key key : keys) {
            Object value = Values.read(new ByteReader(key.projection().of(event)));
            if (value != null) {
                found.put(key.name(), value);
            }
        }
        return found;
    }

    /** Each once. */
    public List<String> entities() {
        return names().stream().map(EventKeys::entityOf).distinct().toList();
    }
}
