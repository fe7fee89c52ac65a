package dev.freshet.serving.cluster;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import dev.freshet.definition.IndexSpec;
import dev.freshet.engine.time.Token;
import dev.freshet.nearest.IndexedTable;
import dev.freshet.nearest.Search;
import dev.freshet.planner.Plan;
import dev.freshet.serving.cluster.proto.PeerProto;
import dev.freshet.store.value.Values;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Converts searches of neighbours to and from the messages between instances. */
final class SearchMessages {
    private SearchMessages() {}

    /** All but the partitions. */
    static PeerProto.NearestRequest toMessage(Search search, Token after, Duration wait, long time) {
        var message = PeerProto.NearestRequest.newBuilder()
                .setMetric(search.table().metric().name())
                .setVector(encode(search.vector()))
                .setTop(search.top())
                .setBreadth(search.breadth())
                .setAfter(after.encode())
                .setWaitMs(wait.toMillis())
                .setTime(time);
        search.table().reads().forEach(read -> message.addReads(FetchMessages.toMessage(read)));
        search.filter().forEach((place, values) -> message.putFilter(place, encode(List.copyOf(values))));
        return message.build();
    }

    static Search fromMessage(Plan plan, PeerProto.NearestRequest message) {
        Map<Integer, Set<Object>> filter = new HashMap<>();
        message.getFilterMap().forEach((place, values) -> filter.put(place, Set.copyOf((List<?>) decode(values))));
        return new Search(
                new IndexedTable(
                        IndexSpec.Metric.valueOf(message.getMetric()),
                        message.getReadsList().stream()
                                .map(read -> FetchMessages.fromMessage(plan, read))
                                .toList()),
                (float[]) decode(message.getVector()),
                message.getTop(),
                message.getBreadth(),
                filter);
    }

    static PeerProto.NearestResponse toMessage(Search.Answer answer) {
        var message = PeerProto.NearestResponse.newBuilder()
                .addAllPartitions(answer.partitions())
                .setCaughtUpAt(answer.caughtUpAt())
                .setRefusal(answer.refusal());
        answer.hits()
                .forEach(hit -> message.addHitsBuilder()
                        .setKey(ByteString.copyFrom(hit.key()))
                        .setScore(hit.score()));
        return message.build();
    }

    static Search.Answer fromMessage(PeerProto.NearestResponse message) {
        return new Search.Answer(
                message.getPartitionsList(),
                message.getHitsList().stream()
                        .map(hit -> new Search.Hit(hit.getKey().toByteArray(), hit.getScore()))
                        .toList(),
                message.getCaughtUpAt(),
                message.getRefusal());
    }

    private static ByteString encode(Object value) {
        return ByteString.copyFrom(Values.encode(new Object[] {value}));
    }

    private static Object decode(ByteString value) {
        return requireNonNull(Values.decode(value.toByteArray(), 1)[0]);
    }
}
