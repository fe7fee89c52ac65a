package dev.freshet.serving.monitor;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonGenerator;
import com.google.protobuf.ByteString;
import dev.freshet.decoding.Json;
import dev.freshet.decoding.ObjectDecoder;
import dev.freshet.definition.Expression;
import dev.freshet.definition.FeatureSpec;
import dev.freshet.engine.control.InForce;
import dev.freshet.engine.event.Partitions;
import dev.freshet.engine.keep.Replica;
import dev.freshet.engine.online.FeatureRow;
import dev.freshet.engine.online.LocalStages;
import dev.freshet.error.RequestException;
import dev.freshet.planner.Lookup;
import dev.freshet.planner.Plan;
import dev.freshet.planner.Selection;
import dev.freshet.planner.SourcePlan;
import dev.freshet.planner.TimelinePlan;
import dev.freshet.serving.calls.Calls;
import dev.freshet.serving.calls.ReadOptions;
import dev.freshet.serving.calls.ReadRequest;
import dev.freshet.serving.cluster.proto.PeerProto;
import dev.freshet.store.state.StoreClosedException;
import dev.freshet.store.timeline.ChunkGoneException;
import dev.freshet.store.timeline.Query;
import dev.freshet.store.timeline.Row;
import dev.freshet.store.timeline.Ties;
import dev.freshet.store.timeline.TimelineReader;
import dev.freshet.store.timeline.WindowSpec;
import dev.freshet.store.value.ValueType;
import dev.freshet.store.value.Values;
import java.io.IOException;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All that is known of some keys at a time: their features, and the events and windows that those are made from. */
public final class EntityView {

    private static final int MOST_EVENTS = 1000;
    private static final int LONGEST_CELL = 200;

    private final Calls calls;
    private final Plan plan;
    private final int partitions;
    private final Supplier<InForce> inForce;

    EntityView(Calls calls, int partitions, Supplier<InForce> inForce) {
        this.inForce = inForce;
        this.calls = calls;
        this.partitions = partitions;
        plan = calls.plan();
    }

    /** As JSON, for an object of keys by entity. */
    public byte[] of(byte[] keys, Instant asOf) {
        @Nullable Object[] values = new ObjectDecoder(plan.entities(), ZoneOffset.UTC, any -> true).decode(keys);
        Map<String, Object> given = new HashMap<>();
        IntStream.range(0, values.length)
                .forEach(index -> Optional.ofNullable(values[index])
                        .ifPresent(key -> given.put(plan.entities().get(index).name(), key)));
        Selection selection = plan.select(plan.features().stream()
                .filter(feature -> isKnownBy(feature, given.keySet()))
                .toList());
        if (selection.features().isEmpty()) {
            throw RequestException.badInput("no feature is kept by "
                    + (given.isEmpty() ? "no key" : "only " + new TreeSet<>(given.keySet())) + "; give another key");
        }
        FeatureRow row = calls.read(new ReadRequest(null, selection.names(), List.of(keys), asOf, ReadOptions.NONE))
                .rows()
                .get(0);
        return Json.write(out -> {
            out.writeStartObject();
            out.writeNumberField("as_of", asOf.toEpochMilli());
            row.write(out, "values", selection.names());
            out.writeArrayFieldStart("timelines");
            for (Lookup lookup : selection.lookups()) {
                byte[] key = lookup.computed().isEmpty() ? lookup.keyOf(given::get, selection.newInputs()) : null;
                for (Lookup.Read read : key == null ? List.<Lookup.Read>of() : lookup.reads()) {
                    if (inForce.get().isWhole(read.timeline().piece())) {
                        writeTimeline(out, selection, lookup, read, requireNonNull(key), asOf.toEpochMilli());
                    }
                }
            }
            out.writeEndArray();
            out.writeEndObject();
        });
    }

    private boolean isKnownBy(FeatureSpec feature, Set<String> entities) {
        return plan.select(List.of(feature)).fields().isEmpty()
                && calls.keysFor(List.of(feature.name())).stream().allMatch(key -> entities.contains(key.name()))
                && Expression.stored(feature.expression().leaves()).findAny().isPresent();
    }

    private void writeTimeline(
            JsonGenerator out, Selection selection, Lookup lookup, Lookup.Read read, byte[] key, long time)
            throws IOException {
        out.writeStartObject();
        out.writeStringField("name", read.timeline().name());
        out.writeStringField("title", new PlainWords(plan).titleOf(read.timeline()));
        out.writeStringField("source", read.timeline().source().declared().name());
        ShownColumns columns = new ShownColumns(read.timeline());
        out.writeFieldName("columns");
        Json.writeValue(out, columns.names());
        out.writeFieldName("categories");
        Json.writeValue(
                out, columns.categories().stream().map(Integer::longValue).toList());
        out.writeArrayFieldStart("windows");
        for (Query.Window window : read.query().windows()) {
            WindowSpec windowSpec = window.windowSpec();
            for (int restart : window.aggregates().stream()
                    .mapToInt(columns::restartOf)
                    .distinct()
                    .toArray()) {
                IntStream features = selection.featuresOver(
                        lookup,
                        read.timeline(),
                        measure -> measure.windowSpec().equals(windowSpec) && columns.restartOf(measure) == restart);
                Json.writeValue(
                        out,
                        windowOf(
                                windowSpec,
                                restart,
                                features.mapToObj(selection.names()::get).toList(),
                                time));
            }
        }
        out.writeEndArray();
        out.writeNumberField("limit", MOST_EVENTS);
        out.writeFieldName("events");
        var request = PeerProto.EventsRequest.newBuilder()
                .setTimeline(read.timeline().index())
                .setKey(ByteString.copyFrom(key))
                .setTime(time)
                .build();
        // The owner's events are preferred to a standby's.
        out.writeRawValue(Stream.concat(
                        Stream.of(localEvents(request)),
                        calls.cluster().peers().broadcast(peer -> peer.getEvents(request)))
                .filter(PeerProto.Events::hasJson)
                .min(Comparator.comparing(PeerProto.Events::getFromStandby))
                .map(events -> events.getJson().toStringUtf8())
                .orElse("null"));
        out.writeEndObject();
    }

    private static Map<String, @Nullable Object> windowOf(
            WindowSpec windowSpec, int restart, List<String> features, long time) {
        Map<String, @Nullable Object> window = new LinkedHashMap<>();
        long after = windowSpec.after(windowSpec.through(time));
        window.put("after", after == Long.MIN_VALUE ? null : after);
        window.put("through", windowSpec.through(time));
        window.put("most", windowSpec.most() == 0 ? null : (long) windowSpec.most());
        window.put("session", windowSpec.shape() == WindowSpec.Shape.SESSION ? windowSpec.size() : null);
        window.put("since", restart < 0 ? null : (long) restart);
        window.put("features", features);
        return window;
    }

    PeerProto.Events localEvents(PeerProto.EventsRequest request) {
        TimelinePlan timeline = plan.timelines().get(request.getTimeline());
        byte[] key = request.getKey().toByteArray();
        Replica replica = calls.cluster().replicas().replicaOf(Partitions.of(key, partitions));
        if (replica == null) {
            return PeerProto.Events.getDefaultInstance();
        }
        ShownColumns columns = new ShownColumns(timeline);
        try {
            List<List<@Nullable Object>> events = TimelineReader.newest(
                    replica.committed(),
                    timeline.layout().headKey(key),
                    request.getTime(),
                    MOST_EVENTS,
                    row -> Stream.<@Nullable Object>concat(
                                    Stream.<@Nullable Object>of(row.time(), idOf(timeline, row)),
                                    columns.valuesOf(row).map(EntityView::shortened))
                            .toList());
            return PeerProto.Events.newBuilder()
                    .setJson(ByteString.copyFrom(Json.write(out -> Json.writeValue(out, events))))
                    .setFromStandby(!(replica instanceof LocalStages.Owned))
                    .build();
        } catch (StoreClosedException | ChunkGoneException moved) {
            return PeerProto.Events.getDefaultInstance();
        }
    }

    /** Only where a row is one event, and its id is what orders it. */
    private static @Nullable String idOf(TimelinePlan timeline, Row row) {
        SourcePlan events = timeline.source().declared();
        Integer column = events.spec().idColumn();
        return column == null
                        || !events.readsTopics()
                        || !events.spec().ordersById(false)
                        || timeline.layout().hasBuckets()
                ? null
                : Ties.idOf(row.tie(), events.spec().columns().get(column).type() == ValueType.INT64)
                        .toString();
    }

    private static @Nullable Object shortened(@Nullable Object cell) {
        return Values.roughSize(cell) <= LONGEST_CELL
                ? cell
                : cell instanceof String text ? text.substring(0, LONGEST_CELL) + "..." : "...";
    }
}
