package dev.freshet.offline.training;

import static java.util.Objects.requireNonNull;

import dev.freshet.decoding.ObjectDecoder;
import dev.freshet.definition.ColumnSpec;
import dev.freshet.definition.FeatureSpec;
import dev.freshet.definition.Names;
import dev.freshet.definition.ServiceSpec;
import dev.freshet.definition.SourceSpec;
import dev.freshet.engine.online.ReadPlan;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import dev.freshet.files.EventSorter;
import dev.freshet.files.TargetSchema;
import dev.freshet.offline.replay.Replay;
import dev.freshet.planner.Plan;
import dev.freshet.planner.Selection;
import dev.freshet.planner.SourcePlan;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.ValueType;
import dev.freshet.store.value.Values;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The point-in-time join of rows of keys and times: each gets the features as of its time.
 */
public final class KeyedRows {
    private static final List<String> TIME_NAMES =
            List.of("as_of", "event_time", "event_timestamp", "timestamp", "time", "at");

    private final List<FeatureSpec> features;
    private final ReadPlan read;
    private final List<ColumnSpec> times;
    /** One for each zone that a time without one may be in. */
    private final List<ObjectDecoder> decoders;

    private final String timeOption;

    /**
     * For rows whose time is in the named column, or else in that of the service's source, or in one of a usual name.
     *
     * @param timeOption how the user names that column
     */
    public KeyedRows(Plan plan, ServiceSpec service, @Nullable String timeColumn, String timeOption) {
        this.timeOption = timeOption;
        features = service.features();
        // A row without a key is kept, with the features that need none.
        read = new ReadPlan(
                plan,
                features,
                plan.rolesOf(service),
                plan.timelines().stream()
                        .flatMap(timeline -> timeline.entities().stream())
                        .collect(Collectors.toSet()));
        Optional<SourceSpec> source = Optional.ofNullable(service.source())
                .map(name -> plan.source(name).spec());

        times = (timeColumn != null
                        ? Stream.of(timeColumn)
                        : Stream.concat(
                                source
                                        .map(spec -> spec.columns()
                                                .get(spec.timeColumn())
                                                .label())
                                        .stream(),
                                TIME_NAMES.stream()))
                .distinct()
                .map(name -> timeColumn(name, source))
                .toList();
        List<String> zones = source.map(Stream::of)
                .orElseGet(() -> read.selection()
                        .sourcesRead()
                        .flatMap(SourcePlan::topicSources)
                        .map(SourcePlan::spec))
                .map(SourceSpec::zone)
                .distinct()
                .toList();
        decoders = (zones.isEmpty() ? List.of("Z") : zones)
                .stream()
                        .map(zone -> new ObjectDecoder(times, ZoneId.of(zone), any -> true))
                        .toList();
    }

    /** A column that is the source's own counts time in the unit that the source declares. */
    private static ColumnSpec timeColumn(String name, Optional<SourceSpec> source) {
        return new ColumnSpec(
                name,
                List.of(name),
                ValueType.TIME,
                false,
                ColumnSpec.Carrier.VALUE,
                source.stream()
                        .flatMap(spec -> spec.columns().stream())
                        .filter(column -> column.type() == ValueType.TIME
                                && Names.fold(column.label()).equals(Names.fold(name)))
                        .map(ColumnSpec::limits)
                        .findAny()
                        .orElse(ColumnSpec.Limits.NONE));
    }

    public Selection selection() {
        return read.selection();
    }

    public List<FeatureSpec> features() {
        return features;
    }

    /** The columns that a row may give. */
    public TargetSchema schema() {
        return new TargetSchema(
                        "a file of keys and times",
                        Stream.of(read.columns(), times).flatMap(List::stream).toList())
                .expecting(read.expected());
    }

    /** Checks a row, and gives its time. */
    public long timeOf(byte[] json) {
        List<Object> given = Arrays.stream(decoders.get(0).decode(json))
                .filter(Objects::nonNull)
                .distinct()
                .toList();
        if (given.size() != 1) {
            throw RequestException.badInput(
                    given.isEmpty() ? "it has no time" : "it has several times; name the one with " + timeOption);
        }
        for (ObjectDecoder other : decoders.subList(1, decoders.size())) {
            if (!Arrays.asList(other.decode(json)).contains(given.get(0))) {
                throw RequestException.badInput(
                        "its time has no zone, and the service's sources are in different ones; give it one");
            }
        }
        ReadPlan chosen = read.forObject(json);
        var unusedKeys = chosen.keysFrom(json);
        var unusedFields = chosen.inputsFrom(json);
        return ((Instant) given.get(0)).toEpochMilli();
    }

    /** Refuses a table that has these columns, if none is for the time. */
    public void requireTime(List<String> names) {
        if (times.stream().noneMatch(among(names))) {
            throw RequestException.badInput("it has none of the columns "
                    + times.stream().map(ColumnSpec::name).toList() + " for the time; name one with " + timeOption);
        }
    }

    /** The same, if a key has none. */
    public void requireKeys(List<String> names) {
        Predicate<ColumnSpec> given = among(names);
        List<String> absent = read.keys().stream()
                .filter(key -> !given.test(key)
                        && (read.fieldsFor(key).isEmpty()
                                || !read.fieldsFor(key).stream().allMatch(given)))
                .map(ColumnSpec::name)
                .toList();
        if (!absent.isEmpty()) {
            throw RequestException.badInput("the features need the keys " + absent + ", but it has "
                    + Messages.quote(String.join(", ", names)));
        }
    }

    /** Which columns some names give. */
    public static Predicate<ColumnSpec> among(List<String> names) {
        Set<String> folded = names.stream().map(Names::fold).collect(Collectors.toSet());
        return column -> TargetSchema.isAmong(column, folded);
    }

    /**
     * Gives out each row with its features, in the order in which they were given.
     *
     * @param rows gives each one's {@linkplain #timeOf time} and its JSON
     */
    public void lookUp(
            Replay replay, Consumer<BiConsumer<Long, byte[]>> rows, BiConsumer<byte[], @Nullable Object[]> receiver) {
        try (EventSorter inOrder = replay.sorter()) {
            replay.lookUp(
                    read,
                    rows,
                    some -> some.forEach(result -> {
                        @Nullable
                        Object[] values = Objects.requireNonNullElse(result.values(), new Object[features.size()]);
                        inOrder.add(
                                (Long) requireNonNull(result.query().event.label()),
                                new byte[0],
                                new ByteWriter(256)
                                        .writeSized(result.query().event.cells())
                                        .writeRaw(Values.encode(values))
                                        .toBytes());
                    }));
            for (EventSorter.Item item : inOrder) {
                ByteReader in = new ByteReader(item.content());
                byte[] json = in.readSized();
                @Nullable Object[] values = new Object[features.size()];
                Arrays.setAll(values, any -> Values.read(in));
                receiver.accept(json, values);
            }
        }
    }
}
