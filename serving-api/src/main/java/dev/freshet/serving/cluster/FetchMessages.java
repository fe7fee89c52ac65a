package dev.freshet.serving.cluster;

import com.google.protobuf.ByteString;
import dev.freshet.engine.online.KeyRequest;
import dev.freshet.engine.online.KeyResponse;
import dev.freshet.engine.online.ReadConsistency;
import dev.freshet.engine.time.Token;
import dev.freshet.planner.Lookup;
import dev.freshet.planner.Plan;
import dev.freshet.planner.TimelinePlan;
import dev.freshet.serving.cluster.proto.PeerProto;
import dev.freshet.store.timeline.Query;
import dev.freshet.store.timeline.WindowSpec;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Values;
import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;

/** Converts reads of keys to and from the messages between instances. */
final class FetchMessages {
    private FetchMessages() {}

    static PeerProto.FetchRequest toMessage(List<KeyRequest> requests, ReadConsistency consistency, Duration wait) {
        return PeerProto.FetchRequest.newBuilder()
                .addAllKeys(requests.stream().map(FetchMessages::toMessage).toList())
                .setAfter(consistency.after().encode())
                .setMaxLagMs(consistency.maxLagMillis())
                .setWaitMs(wait.toMillis())
                .build();
    }

    private static PeerProto.KeyRequest toMessage(KeyRequest request) {
        var message = PeerProto.KeyRequest.newBuilder()
                .setPartition(request.partition())
                .setKey(ByteString.copyFrom(request.key()))
                .setTime(request.time());
        request.reads().forEach(read -> message.addReads(toMessage(read)));
        KeyRequest.ScoredEvent event = request.event();
        if (event != null) {
            message.getEventBuilder()
                    .setSource(event.source())
                    .setTie(ByteString.copyFrom(event.tie()))
                    .setCells(ByteString.copyFrom(event.cells()))
                    .setRecorded(event.recorded().encode());
        }
        return message.build();
    }

    static PeerProto.KeyRequest.Read toMessage(Lookup.Read read) {
        var query = PeerProto.KeyRequest.Read.newBuilder()
                .setTimeline(read.timeline().index());
        for (Query.Window window : read.query().windows()) {
            byte[] windowSpec = window.windowSpec().writeTo(new ByteWriter(32)).toBytes();
            query.addWindowsBuilder().setExtent(ByteString.copyFrom(windowSpec)).addAllAggregates(window.aggregates());
        }
        for (Query.Latest latest : read.query().latest()) {
            query.addLatestBuilder().setCell(latest.cell()).setTimeToLiveMs(latest.timeToLive());
        }
        return query.build();
    }

    static KeyRequest fromMessage(Plan plan, PeerProto.KeyRequest message) {
        var event = message.getEvent();
        return new KeyRequest(
                message.getPartition(),
                message.getKey().toByteArray(),
                message.getTime(),
                message.getReadsList().stream()
                        .map(read -> fromMessage(plan, read))
                        .toList(),
                message.hasEvent()
                        ? new KeyRequest.ScoredEvent(
                                event.getSource(),
                                event.getTie().toByteArray(),
                                event.getCells().toByteArray(),
                                Token.decode(event.getRecorded()))
                        : null);
    }

    static Lookup.Read fromMessage(Plan plan, PeerProto.KeyRequest.Read read) {
        TimelinePlan timeline = plan.timelines().get(read.getTimeline());
        List<Query.Window> windows = read.getWindowsList().stream()
                .map(window -> new Query.Window(
                        WindowSpec.read(new ByteReader(window.getExtent().toByteArray())), window.getAggregatesList()))
                .toList();
        List<Query.Latest> latest = read.getLatestList().stream()
                .map(cell -> new Query.Latest(cell.getCell(), cell.getTimeToLiveMs()))
                .toList();
        return new Lookup.Read(timeline, new Query(timeline.layout(), windows, latest));
    }

    static PeerProto.KeyResponse toMessage(KeyResponse response) {
        var message = PeerProto.KeyResponse.newBuilder();
        if (response instanceof KeyResponse.Found found) {
            message.getFoundBuilder()
                    .setValueCount(found.values().length)
                    .setValues(ByteString.copyFrom(Values.encode(found.values())))
                    .setStale(found.stale())
                    .addAllCaughtUpAt(LongStream.of(found.caughtUpAt()).boxed().toList())
                    .addAllStartsAt(LongStream.of(found.startsAt()).boxed().toList());
        } else if (response instanceof KeyResponse.TooEarly early) {
            message.setTooEarly(early.horizon());
        }
        return message.build();
    }

    static KeyResponse fromMessage(PeerProto.KeyResponse message) {
        var found = message.getFound();
        return switch (message.getResultCase()) {
            case FOUND ->
                new KeyResponse.Found(
                        Values.decode(found.getValues().toByteArray(), found.getValueCount()),
                        found.getStale(),
                        found.getCaughtUpAtList().stream()
                                .mapToLong(Long::longValue)
                                .toArray(),
                        found.getStartsAtList().stream()
                                .mapToLong(Long::longValue)
                                .toArray());
            case TOO_EARLY -> new KeyResponse.TooEarly(message.getTooEarly());
            case RESULT_NOT_SET -> KeyResponse.ABSENT;
        };
    }
}
