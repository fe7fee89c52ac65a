package dev.freshet.benchmarks.ingest;

import dev.freshet.error.Messages;
import java.nio.file.Path;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;

/**
 * Flink SQL with OVER windows. The variant is its state backend, "rocksdb" or "hashmap".
 *
 * <p>A streaming query may have only one OVER window, so each is a view on the last. An OVER window cannot end in the
 * past, so a delayed one is the difference of two.
 */
@SuppressWarnings("NullAway.Init") // main sets the tally before the job starts.
public final class FlinkRival implements MapFunction<Row, Integer> {
    private static final long serialVersionUID = 1;
    private static final int DELAY_DAYS = 7;
    private static Tally tally;

    public static void main(String[] arguments) throws Exception {
        tally = new Tally(arguments);
        StreamExecutionEnvironment job = environmentFor(tally, tally.variant);
        StreamTableEnvironment tables = StreamTableEnvironment.create(job);
        tables.executeSql(
                "CREATE TABLE t0 (transaction_id BIGINT, tx_datetime BIGINT, customer_id BIGINT, terminal_id BIGINT, tx_amount DOUBLE, tx_fraud DOUBLE,"
                        + " ts AS TO_TIMESTAMP_LTZ(tx_datetime, 3), WATERMARK FOR ts AS ts - INTERVAL '1' SECOND)"
                        + " WITH ('connector' = 'kafka', 'format' = 'json', 'scan.startup.mode' = 'earliest-offset', 'properties.isolation.level' = 'read_committed',"
                        + " 'topic' = '" + tally.topic + "', 'properties.bootstrap.servers' = '" + tally.brokers
                        + "')");
        int views = 0;
        StringJoiner features = new StringJoiner(" + ");
        for (int days : Transaction.WINDOW_DAYS) {
            addView(tables, ++views, "customer_id", "tx_amount", "c", days);
            features.add("c_n# + c_s# / c_n#".replace("#", String.valueOf(days)));
        }
        addView(tables, ++views, "terminal_id", "tx_fraud", "t", DELAY_DAYS);
        for (int days : Transaction.WINDOW_DAYS) {
            addView(tables, ++views, "terminal_id", "tx_fraud", "t", DELAY_DAYS + days);
            features.add("(t_n# - t_n7) + (t_s# - t_s7) / GREATEST(1, t_n# - t_n7)"
                    .replace("#", String.valueOf(DELAY_DAYS + days)));
        }
        tables.toDataStream(tables.sqlQuery("SELECT transaction_id, " + features + " FROM t" + views))
                .map(new FlinkRival())
                .sinkTo(new DiscardingSink<>());
        run(job, tally);
    }

    static void run(StreamExecutionEnvironment job, Tally tally) throws Exception {
        CompletableFuture<?> end = job.executeAsync()
                .getJobExecutionResult()
                .whenComplete((result, failure) -> System.out.println(Messages.rootCause(failure)));
        tally.report(() -> !end.isDone());
    }

    private static void addView(
            StreamTableEnvironment tables, int number, String key, String column, String prefix, int days) {
        // RANGE includes its lower end, so it stops a millisecond short.
        tables.executeSql("CREATE VIEW t" + number + " AS SELECT *, COUNT(*) OVER w AS " + prefix + "_n" + days
                + ", SUM(" + column + ") OVER w AS " + prefix + "_s" + days
                + " FROM t" + (number - 1) + " WINDOW w AS (PARTITION BY " + key
                + " ORDER BY ts RANGE BETWEEN INTERVAL '" + (days - 1)
                + " 23:59:59.999' DAY TO SECOND(3) PRECEDING AND CURRENT ROW)");
    }

    static StreamExecutionEnvironment environmentFor(Tally tally, String backend) {
        Map<String, String> settings = Map.of(
                "state.backend.type",
                backend,
                "state.backend.rocksdb.timer-service.factory",
                "HEAP",
                "state.backend.rocksdb.use-bloom-filter",
                "true",
                "execution.checkpointing.interval",
                "30s",
                "execution.checkpointing.incremental",
                "true",
                "execution.checkpointing.dir",
                Path.of(tally.folder).toUri().toString(),
                "taskmanager.memory.managed.size",
                "2g",
                "pipeline.object-reuse",
                "true",
                "restart-strategy.type",
                "none",
                "rest.bind-address",
                "127.0.0.1");
        return StreamExecutionEnvironment.createLocalEnvironment(2, Configuration.fromMap(settings));
    }

    @Override
    public Integer map(Row row) {
        long id = row.<Long>getFieldAs(0);
        if (tally.isChecked(id)) {
            tally.answers.put(id, row.<Double>getFieldAs(1));
        }
        tally.done.increment();
        return 0;
    }
}
