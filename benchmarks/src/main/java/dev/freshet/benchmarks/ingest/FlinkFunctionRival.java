package dev.freshet.benchmarks.ingest;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.AbstractDeserializationSchema;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.kafka.sink.KafkaRecordSerializationSchema;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/**
 * A Flink job for just these features: each event goes through {@link FlinkWindows} by its customer, and then by its
 * terminal. The variant is its state backend, and with {@link #SCORING} it also runs the model and writes each score to
 * Kafka, exactly once. Without that, the features go nowhere, where a deployment would have to store them for reads.
 */
@SuppressWarnings("NullAway.Init") // main sets the tally before the job starts.
public final class FlinkFunctionRival {
    static final String SCORING = "+scoring";

    private static Tally tally;

    private FlinkFunctionRival() {}

    public static void main(String[] arguments) throws Exception {
        tally = new Tally(arguments);
        StreamExecutionEnvironment job = FlinkRival.environmentFor(tally, tally.variant.replace(SCORING, ""));
        KafkaSource<double[]> source = KafkaSource.<double[]>builder()
                .setBootstrapServers(tally.brokers)
                .setTopics(tally.topic)
                .setProperty("isolation.level", "read_committed")
                .setProperty("max.poll.records", "5000")
                .setValueOnlyDeserializer(new Decoder())
                .build();
        DataStream<double[]> featured = job.fromSource(
                        source,
                        WatermarkStrategy.<double[]>forBoundedOutOfOrderness(Duration.ofSeconds(1))
                                .withTimestampAssigner((event, stamped) -> (long) event[FlinkWindows.TIME]),
                        "transactions")
                .keyBy(event -> (long) event[FlinkWindows.CUSTOMER], Types.LONG)
                .process(new FlinkWindows(FlinkWindows.AMOUNT, 0))
                .keyBy(event -> (long) event[FlinkWindows.TERMINAL], Types.LONG)
                .process(new FlinkWindows(FlinkWindows.FRAUD, 7))
                .map(FlinkFunctionRival::counted);
        if (tally.variant.endsWith(SCORING)) {
            featured.transform("score", PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO, new Scorer())
                    .sinkTo(scores());
        } else {
            featured.sinkTo(new DiscardingSink<>());
        }
        FlinkRival.run(job, tally);
    }

    private static double[] counted(double[] event) {
        long id = (long) event[FlinkWindows.ID];
        if (tally.isChecked(id)) {
            tally.answers.put(
                    id, Arrays.stream(event, FlinkWindows.FIELDS, event.length).sum());
        }
        tally.done.increment();
        return event;
    }

    private static KafkaSink<byte[]> scores() {
        return KafkaSink.<byte[]>builder()
                .setBootstrapServers(tally.brokers)
                .setRecordSerializer(KafkaRecordSerializationSchema.<byte[]>builder()
                        .setTopic(Race.scoresOf(tally.name))
                        .setValueSerializationSchema(new AsItIs())
                        .build())
                .setDeliveryGuarantee(DeliveryGuarantee.EXACTLY_ONCE)
                .setTransactionalIdPrefix(tally.name)
                .setProperty("transaction.timeout.ms", "600000")
                .setProperty("compression.type", "lz4")
                .setProperty("batch.size", "131072")
                .setProperty("linger.ms", "100")
                .build();
    }

    /** Flink cannot tell a lambda's type. */
    private static final class AsItIs implements SerializationSchema<byte[]> {
        private static final long serialVersionUID = 1;

        @Override
        public byte[] serialize(byte[] json) {
            return json;
        }
    }

    private static final class Decoder extends AbstractDeserializationSchema<double[]> {
        private static final long serialVersionUID = 1;

        @Override
        public double[] deserialize(byte[] json) {
            Transaction at = Transaction.parse(json);
            return new double[] {
                (double) at.id(),
                (double) at.time(),
                (double) at.customer(),
                (double) at.terminal(),
                at.amount(),
                at.fraud()
            };
        }
    }

    /**
     * It is chained to the windows, whose events all come just before a watermark, so no checkpoint finds a batch open.
     */
    private static final class Scorer extends AbstractStreamOperator<byte[]>
            implements OneInputStreamOperator<double[], byte[]> {
        private static final long serialVersionUID = 1;
        private static final int BATCH = 256;

        private transient RivalModel model;
        private transient List<double[]> batch;

        @Override
        public void open() throws Exception {
            model = new RivalModel();
            batch = new ArrayList<>();
        }

        @Override
        public void processElement(StreamRecord<double[]> event) {
            batch.add(event.getValue());
            if (batch.size() == BATCH) {
                flush();
            }
        }

        @Override
        public void processWatermark(Watermark watermark) throws Exception {
            if (!batch.isEmpty()) {
                flush();
            }
            super.processWatermark(watermark);
        }

        private void flush() {
            List<double[]> rows = new ArrayList<>(batch.size());
            for (double[] event : batch) {
                double[] row = RivalModel.rowOf((long) event[FlinkWindows.TIME], event[FlinkWindows.AMOUNT]);
                System.arraycopy(event, FlinkWindows.FIELDS, row, RivalModel.OWN, row.length - RivalModel.OWN);
                rows.add(row);
            }
            float[] scores = model.score(rows);
            for (int i = 0; i < scores.length; i++) {
                double[] event = batch.get(i);
                output.collect(new StreamRecord<>(RivalModel.toJson(
                        (long) event[FlinkWindows.ID], (long) event[FlinkWindows.TIME], rows.get(i), scores[i])));
            }
            batch.clear();
        }
    }
}
