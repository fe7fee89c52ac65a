package dev.freshet.serving.feast;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.freshet.decoding.Json;
import dev.freshet.definition.FeatureSpec;
import dev.freshet.definition.Names;
import dev.freshet.definition.ServiceSpec;
import dev.freshet.definition.SourceSpec;
import dev.freshet.definition.Warnings;
import dev.freshet.engine.online.FeatureRow;
import dev.freshet.engine.time.Token;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import dev.freshet.planner.Plan;
import dev.freshet.planner.SourcePlan;
import dev.freshet.serving.calls.Calls;
import dev.freshet.serving.calls.ReadOptions;
import dev.freshet.serving.calls.ReadRequest;
import dev.freshet.serving.feast.proto.FieldStatus;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Feast's reads and writes, which go by column. Its feature services and views are services here, and its push sources
 * are sources.
 */
public record FeastCalls(Calls calls) {
    private static final String TIME = "event_timestamp";

    /**
     * One value in a response.
     *
     * @param time when it was known to be current, or the epoch
     */
    public record Cell(@Nullable Object value, FieldStatus status, Instant time) {}

    /** A key's or a feature's cells, one for each row. */
    public record Column(String name, boolean isKey, List<Cell> cells) {}

    private record Reference(String view, String feature) {}

    /**
     * The keys as they were given, and then the features.
     *
     * @param features as {@code service:feature}
     */
    public List<Column> read(
            @Nullable String featureService,
            List<String> features,
            Map<String, List<@Nullable Object>> entities,
            boolean fullNames,
            ReadOptions options) {
        // As in Feast, an empty name is none, and a service goes before a list.
        String service = featureService == null || featureService.isEmpty() ? null : featureService;
        if (service == null && features.isEmpty()) {
            throw RequestException.badInput("give either 'feature_service' or 'features'");
        }
        List<Reference> wanted = service == null
                ? features.stream().map(this::referenceOf).toList()
                : calls.plan().service(service).features().stream()
                        .map(feature -> new Reference(service, feature.name()))
                        .toList();
        List<String> names = wanted.stream().map(Reference::feature).toList();
        Instant now = Instant.ofEpochMilli(System.currentTimeMillis());
        Calls.FeatureTable table = calls.read(
                new ReadRequest(service, service == null ? names : List.of(), rowsOf(entities), now, options));
        List<String> keys =
                calls.keysFor(names).stream().map(key -> Names.fold(key.name())).toList();
        Stream<Column> echoed = entities.entrySet().stream()
                .filter(column -> keys.contains(Names.fold(column.getKey())))
                .map(column -> new Column(
                        column.getKey(),
                        true,
                        column.getValue().stream()
                                .map(key -> new Cell(
                                        key, key == null ? FieldStatus.NULL_VALUE : FieldStatus.PRESENT, Instant.EPOCH))
                                .toList()));
        return Stream.concat(echoed, wanted.stream().map(reference -> {
                    int index = table.names().indexOf(reference.feature());
                    return new Column(
                            (fullNames ? reference.view() + "__" : "") + reference.feature(),
                            false,
                            table.rows().stream()
                                    .map(row -> cellOf(row, index, now))
                                    .toList());
                }))
                .toList();
    }

    private Reference referenceOf(String text) {
        String[] parts = text.split(":", -1);
        if (parts.length != 2) {
            throw RequestException.badInput("a feature is named as SERVICE:FEATURE, not as " + Messages.quote(text));
        }
        List<String> known = calls.plan().service(parts[0]).features().stream()
                .map(FeatureSpec::name)
                .toList();
        if (!known.contains(parts[1])) {
            throw new RequestException(RequestException.Kind.UNKNOWN_NAME, Messages.unknown("feature", parts[1], known))
                    .at("service '" + parts[0] + "'");
        }
        return new Reference(parts[0], parts[1]);
    }

    /** Feast has no warning that goes with a value, so one that may be out of date is held back. */
    private static Cell cellOf(FeatureRow row, int index, Instant now) {
        Object value = row.values()[index];
        return switch (Objects.requireNonNullElse(row.warnings().statusOf(index, value), Warnings.Kind.WARMING)) {
            case WARMING, TRUNCATED ->
                new Cell(plain(requireNonNull(value)), FieldStatus.PRESENT, now.minusMillis(row.lagMillis()));
            case MISSING, BACKFILLING -> new Cell(null, FieldStatus.NOT_FOUND, Instant.EPOCH);
            case EXPIRED, LAGGING -> new Cell(null, FieldStatus.OUTSIDE_MAX_AGE, Instant.EPOCH);
            case UNAVAILABLE -> throw RequestException.tryAgain("no replica could give all the features; try again");
        };
    }

    /** As one of Feast's types. */
    private static Object plain(Object value) {
        if (value instanceof BigDecimal number) {
            return number.doubleValue();
        } else if (value instanceof List<?> items && items.stream().noneMatch(float[].class::isInstance)) {
            return items.stream()
                    .map(item -> item instanceof Instant time ? (Object) time.getEpochSecond() : plain(item))
                    .toList();
        }
        return value instanceof Map || value instanceof List
                ? new String(Json.write(out -> Json.writeValue(out, value)), UTF_8)
                : value;
    }

    /** Appends rows to a source, and waits a while until they can be read, as Feast's callers expect. */
    public void push(String name, Map<String, List<@Nullable Object>> columns) {
        SourceSpec source = calls.describe(name);
        if (columns.isEmpty()) {
            // This is how Feast's client sends an empty frame.
            return;
        }
        String time = source.columns().get(source.timeColumn()).label();
        Map<String, List<@Nullable Object>> named = new LinkedHashMap<>(columns);
        // Feast's client gives the time under a name of its own, in UTC and without saying so.
        named.computeIfPresent(
                TIME,
                (any, times) -> times.stream()
                        .<@Nullable Object>map(given ->
                                given instanceof String text && text.matches(".*[T ][\\d:.]+") ? text + "Z" : given)
                        .toList());
        if (named.containsKey(TIME)
                && named.keySet().stream()
                        .noneMatch(column -> Names.fold(column).equals(Names.fold(time)))) {
            named.put(time, requireNonNull(named.get(TIME)));
        }
        var unused = calls.cluster()
                .barriers()
                .awaitVisible(
                        Token.decode(calls.append(name, rowsOf(named)).token()),
                        calls.cluster().timing().readTimeout());
    }

    /**
     * The source that a write to a view goes to: that of its name, or the one that the service of its name is made
     * from.
     */
    public String sourceOf(String view) {
        Plan plan = calls.plan();
        if (plan.topicSources().stream()
                .filter(plan::defines)
                .anyMatch(source -> source.name().equals(view))) {
            return view;
        }
        List<String> sources = sourcesOf(plan.service(view));
        if (sources.size() != 1) {
            throw RequestException.badInput(
                    "the service '" + view + "' is made from " + sources + "; write to one of those by its name");
        }
        String source = sources.get(0);
        if (countsCopies(plan.topicSource(source))) {
            List<String> views = plan.services().stream()
                    .filter(service -> sourcesOf(service).equals(sources))
                    .map(ServiceSpec::name)
                    .sorted()
                    .toList();
            if (views.size() > 1) {
                throw RequestException.badInput("Feast writes a pushed row once for each view, and " + views
                        + " are all made from the source '" + source + "', which would count each copy; give it an"
                        + " id(...), or push only to a view named '" + source + "'");
            }
        }
        return source;
    }

    private List<String> sourcesOf(ServiceSpec service) {
        return service.source() != null
                ? List.of(service.source())
                : calls.plan()
                        .select(service.features())
                        .sourcesRead()
                        .flatMap(SourcePlan::roots)
                        .map(SourcePlan::name)
                        .distinct()
                        .toList();
    }

    /** A row that is written twice leaves a table as it is, but not a window. */
    private boolean countsCopies(SourcePlan source) {
        return source.spec().idColumn() == null
                && calls.plan().timelines().stream()
                        .filter(timeline -> timeline.source().roots().anyMatch(source::equals))
                        .anyMatch(timeline -> timeline.reach() > 0 || timeline.isUnbounded());
    }

    private static List<byte[]> rowsOf(Map<String, List<@Nullable Object>> columns) {
        List<Integer> sizes =
                columns.values().stream().map(List::size).distinct().toList();
        if (sizes.size() != 1) {
            throw RequestException.badInput(
                    sizes.isEmpty()
                            ? "the request has no columns"
                            : "the columns must be of one length, but have " + sizes + " values");
        }
        return IntStream.range(0, sizes.get(0))
                .mapToObj(row -> Json.write(out -> {
                    out.writeStartObject();
                    for (Map.Entry<String, List<@Nullable Object>> column : columns.entrySet()) {
                        out.writeFieldName(column.getKey());
                        Object value = column.getValue().get(row);
                        // No embedding is empty, so an empty list is no value.
                        Json.writeValue(out, List.of().equals(value) ? null : value);
                    }
                    out.writeEndObject();
                }))
                .toList();
    }
}
