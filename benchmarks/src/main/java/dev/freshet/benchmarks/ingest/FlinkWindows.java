package dev.freshet.benchmarks.ingest;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;

/**
 * Adds one entity's counts and means to each event, in the order of event time. An event waits in a list, which RocksDB
 * appends to without reading. One timer for each key and watermark then takes all that are due, so a key's history is
 * read and written once for them all. That is one packed array of times and values.
 */
@SuppressWarnings("NullAway.Init") // Flink calls open first.
final class FlinkWindows extends KeyedProcessFunction<Long, double[], double[]> {
    /** The places in an event. Its features follow. */
    static final int ID = 0;

    static final int TIME = 1;
    static final int CUSTOMER = 2;
    static final int TERMINAL = 3;
    static final int AMOUNT = 4;
    static final int FRAUD = 5;
    static final int FIELDS = 6;

    private static final long serialVersionUID = 1;
    private static final long[] SIZES = Transaction.WINDOW_DAYS.stream()
            .mapToLong(days -> days * Transaction.DAY)
            .toArray();
    private static final int ENTRY = Long.BYTES + Double.BYTES;

    private final int value;
    private final long delay;
    private transient ListState<double[]> waiting;
    private transient ValueState<byte[]> history;

    FlinkWindows(int value, int delayDays) {
        this.value = value;
        delay = delayDays * Transaction.DAY;
    }

    @Override
    public void open(OpenContext opened) {
        waiting = getRuntimeContext()
                .getListState(
                        new ListStateDescriptor<>("waiting", PrimitiveArrayTypeInfo.DOUBLE_PRIMITIVE_ARRAY_TYPE_INFO));
        history = getRuntimeContext()
                .getState(new ValueStateDescriptor<>("history", PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO));
    }

    @Override
    public void processElement(double[] event, Context context, Collector<double[]> out) throws Exception {
        waiting.add(event);
        context.timerService().registerEventTimeTimer(context.timerService().currentWatermark() + 1);
    }

    @Override
    public void onTimer(long timer, OnTimerContext context, Collector<double[]> out) throws Exception {
        long watermark = context.timerService().currentWatermark();
        List<double[]> events = new ArrayList<>();
        waiting.get().forEach(events::add);
        events.sort(Comparator.comparingDouble(event -> event[TIME]));
        int due = 0;
        while (due < events.size() && events.get(due)[TIME] <= (double) watermark) {
            due++;
        }
        if (due < events.size()) {
            context.timerService().registerEventTimeTimer((long) events.get(due)[TIME]);
        }
        if (due > 0) {
            byte[] packed = withAdded(events.subList(0, due));
            ByteBuffer entries = ByteBuffer.wrap(packed);
            events.subList(0, due).forEach(event -> out.collect(withFeatures(event, entries)));
            history.update(packed);
            waiting.update(events.subList(due, events.size()));
        }
    }

    private byte[] withAdded(List<double[]> events) throws IOException {
        ByteBuffer before = ByteBuffer.wrap(Objects.requireNonNullElse(history.value(), new byte[0]));
        long expired = (long) events.get(0)[TIME] - delay - SIZES[SIZES.length - 1];
        while (before.hasRemaining() && before.getLong(before.position()) <= expired) {
            before.position(before.position() + ENTRY);
        }
        byte[] packed = new byte[before.remaining() + events.size() * ENTRY];
        ByteBuffer entries = ByteBuffer.wrap(packed).put(before);
        events.forEach(event -> entries.putLong((long) event[TIME]).putDouble(event[value]));
        return packed;
    }

    /** The windows are nested, so one pass from the newest entry serves them all. */
    private double[] withFeatures(double[] event, ByteBuffer entries) {
        double[] featured = Arrays.copyOf(event, event.length + 2 * SIZES.length);
        long end = (long) event[TIME] - delay;
        int at = entries.capacity() - ENTRY;
        while (at >= 0 && entries.getLong(at) > end) {
            at -= ENTRY;
        }
        int count = 0;
        double sum = 0;
        for (int window = 0; window < SIZES.length; window++) {
            for (; at >= 0 && entries.getLong(at) > end - SIZES[window]; at -= ENTRY) {
                count++;
                sum += entries.getDouble(at + Long.BYTES);
            }
            featured[event.length + 2 * window] = count;
            featured[event.length + 2 * window + 1] = sum / Math.max(1, count);
        }
        return featured;
    }
}
