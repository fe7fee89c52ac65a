package dev.freshet.pipeline.online;

import dev.freshet.pipeline.kafka.Token;
import dev.freshet.pipeline.plan.Lookup;
import dev.freshet.pipeline.plan.Plan;
import dev.freshet.pipeline.plan.TimelinePlan;
import dev.freshet.store.timeline.Query;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A question about one key, for whichever instance has its partition. It spells out its queries, so instances whose
 * services differ can answer each other.
 *
 * @param event the one being scored, if any
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
public record Ask(
        int partition,
        byte[] key,
        long time,
        List<Lookup.Read> reads,
        @Nullable InHand event) {
    /**
     * An event that counts whether or not it has been stored.
     *
     * @param recorded where Kafka has it, or nothing if it is only being scored
     */
    record InHand(int source, byte[] tie, byte[] cells, Token recorded) {}

    public void writeTo(ByteWriter out) {
        out.writeUnsigned(partition).writeSized(key).writeLong(time).writeUnsigned(reads.size());
        for (Lookup.Read read : reads) {
            out.writeUnsigned(read.timeline().index())
                    .writeUnsigned(read.query().windows().size());
            read.query()
                    .windows()
                    .forEach(window -> writeIndexes(
                            out.writeUnsigned(window.size()).writeUnsigned(window.delay()), window.aggregates()));
            writeIndexes(out, read.query().latestColumns());
        }
        out.writeBoolean(event != null);
        if (event != null) {
            out.writeUnsigned(event.source())
                    .writeSized(event.tie())
                    .writeSized(event.cells())
                    .writeString(event.recorded().encode());
        }
    }

    public static Ask read(Plan plan, ByteReader in) {
        return new Ask(
                in.readCount(),
                in.readSized(),
                in.readLong(),
                in.readList(() -> {
                    TimelinePlan timeline = plan.timelines().get(in.readCount());
                    List<Query.Window> windows = in.readList(
                            () -> new Query.Window(in.readUnsigned(), in.readUnsigned(), in.readList(in::readCount)));
                    return new Lookup.Read(timeline, new Query(timeline.layout(), windows, in.readList(in::readCount)));
                }),
                in.readBoolean()
                        ? new InHand(in.readCount(), in.readSized(), in.readSized(), Token.decode(in.readString()))
                        : null);
    }

    private static void writeIndexes(ByteWriter out, List<Integer> indexes) {
        out.writeUnsigned(indexes.size());
        indexes.forEach(out::writeUnsigned);
    }
}
