package dev.freshet.benchmarks.serving;

import static java.nio.charset.StandardCharsets.UTF_8;

import ai.onnxruntime.OrtException;
import dev.freshet.benchmarks.ingest.RivalModel;
import dev.freshet.benchmarks.ingest.Transaction;
import dev.freshet.v1.Fields;
import dev.freshet.v1.FreshetGrpc;
import dev.freshet.v1.ScoreRequest;
import dev.freshet.v1.ScoreResponse;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.async.RedisAsyncCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * Decides a recorded Score call from sorted sets in Valkey, one for each customer and terminal. One script adds the
 * event, prunes and reads both, over one pipelined connection. The event goes to Kafka meanwhile and the decision after
 * it, and the answer waits for both. No thread ever waits. A retry counts once, but is decided anew.
 *
 * <p>Its arguments are Valkey's port and the brokers.
 */
public final class ValkeyRival extends FreshetGrpc.FreshetImplBase {
    static final String EVENTS = "valkey-events";
    static final String DECISIONS = "valkey-decisions";

    /** Members come back as one string, since Java adds them up faster than Lua does. */
    private static final String SCRIPT = """
            local windows = {}
            for i = 1, 2 do
              redis.call('ZADD', KEYS[i], ARGV[1], ARGV[1 + i])
              redis.call('ZREMRANGEBYSCORE', KEYS[i], '-inf', ARGV[3 + i])
              windows[i] = table.concat(redis.call('ZRANGE', KEYS[i], 0, -1))
            end
            return windows
            """;

    private static final long DELAY = 7 * Transaction.DAY;
    private static final long[] SIZES = Transaction.WINDOW_DAYS.stream()
            .mapToLong(days -> days * Transaction.DAY)
            .toArray();
    private static final int MEMBER = Long.BYTES + Integer.BYTES + Double.BYTES;

    private final RedisAsyncCommands<byte[], byte[]> valkey;
    private final String script;
    private final KafkaProducer<byte[], byte[]> producer;
    private final RivalModel model = new RivalModel();

    private ValkeyRival(int port, String brokers) throws OrtException, ExecutionException, InterruptedException {
        valkey = GrpcRival.clientOf(port).connect(ByteArrayCodec.INSTANCE).async();
        script = valkey.scriptLoad(SCRIPT).get();
        producer = new KafkaProducer<>(
                Map.of(
                        "bootstrap.servers",
                        brokers,
                        "linger.ms",
                        1,
                        "compression.type",
                        "snappy",
                        "batch.size",
                        32 * 1024),
                new ByteArraySerializer(),
                new ByteArraySerializer());
        List.of(EVENTS, DECISIONS).forEach(producer::partitionsFor);
    }

    public static void main(String[] arguments)
            throws IOException, InterruptedException, ExecutionException, OrtException {
        GrpcRival.serve(new ValkeyRival(Integer.parseInt(arguments[0]), arguments[1]));
    }

    static byte[] customerOf(Transaction at) {
        return GrpcRival.keyOf(at.customer());
    }

    static byte[] terminalOf(Transaction at) {
        return GrpcRival.keyOf(-1 - at.terminal());
    }

    static byte[] memberOf(Transaction at, double value) {
        return ByteBuffer.allocate(MEMBER)
                .putLong(at.time())
                .putInt((int) at.id())
                .putDouble(value)
                .array();
    }

    @Override
    public void score(ScoreRequest request, StreamObserver<ScoreResponse> caller) {
        Fields event = request.getEvent();
        Transaction at = new Transaction(
                event.getFieldsOrThrow("transaction_id").getInteger(),
                event.getFieldsOrThrow("tx_datetime").getInteger(),
                event.getFieldsOrThrow("customer_id").getInteger(),
                event.getFieldsOrThrow("terminal_id").getInteger(),
                event.getFieldsOrThrow("tx_amount").getNumber(),
                (int) event.getFieldsOrThrow("tx_fraud").getInteger());
        // A day is spared, for calls that overtake each other.
        long expired = at.time() - SIZES[SIZES.length - 1] - Transaction.DAY;
        var unused = valkey.<List<byte[]>>evalsha(
                        script,
                        ScriptOutputType.MULTI,
                        new byte[][] {customerOf(at), terminalOf(at)},
                        textOf(at.time()),
                        memberOf(at, at.amount()),
                        memberOf(at, at.fraud()),
                        textOf(expired),
                        textOf(expired - DELAY))
                .thenCompose(windows -> decide(at, windows))
                .thenCombine(log(EVENTS, at, at.toJson()), (response, logged) -> response)
                .whenComplete((response, failure) -> {
                    if (failure != null) {
                        caller.onError(Status.INTERNAL
                                .withDescription(failure.toString())
                                .asException());
                    } else {
                        caller.onNext(response);
                        caller.onCompleted();
                    }
                });
    }

    private CompletableFuture<ScoreResponse> decide(Transaction at, List<byte[]> windows) {
        double[] row = RivalModel.rowOf(at.time(), at.amount());
        addUp(windows.get(0), at.time(), row, RivalModel.OWN);
        addUp(windows.get(1), at.time() - DELAY, row, RivalModel.OWN + 2 * SIZES.length);
        double score = model.score(List.of(row))[0];
        ScoreResponse.Builder response = ScoreResponse.newBuilder()
                .setScore(score)
                .setDecision(RivalModel.decisionOf(score))
                .addAllNames(RivalModel.NAMES);
        for (double feature : row) {
            response.addValues(Protobufs.number(feature));
        }
        return log(DECISIONS, at, RivalModel.toJson(at.id(), at.time(), row, score))
                .thenApply(logged -> response.build());
    }

    private static void addUp(byte[] members, long end, double[] row, int first) {
        ByteBuffer all = ByteBuffer.wrap(members);
        int at = members.length - MEMBER;
        while (at >= 0 && all.getLong(at) > end) {
            at -= MEMBER;
        }
        int count = 0;
        double sum = 0;
        for (int window = 0; window < SIZES.length; window++) {
            for (; at >= 0 && all.getLong(at) > end - SIZES[window]; at -= MEMBER) {
                count++;
                sum += all.getDouble(at + MEMBER - Double.BYTES);
            }
            row[first + 2 * window] = count;
            row[first + 2 * window + 1] = sum / Math.max(1, count);
        }
    }

    private CompletableFuture<Boolean> log(String topic, Transaction at, byte[] json) {
        CompletableFuture<Boolean> logged = new CompletableFuture<>();
        var unused = producer.send(new ProducerRecord<>(topic, textOf(at.id()), json), (written, failure) -> {
            if (failure != null) {
                logged.completeExceptionally(failure);
            }
            logged.complete(true);
        });
        return logged;
    }

    private static byte[] textOf(long number) {
        return String.valueOf(number).getBytes(UTF_8);
    }
}
