package dev.freshet.benchmarks.serving;

import dev.freshet.v1.FreshetGrpc;
import dev.freshet.v1.ReadFeaturesRequest;
import dev.freshet.v1.ReadFeaturesResponse;
import dev.freshet.v1.Row;
import io.grpc.Server;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import io.lettuce.core.RedisClient;
import io.lettuce.core.api.async.RedisAsyncCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * A grpc-netty server set up as Freshet's is. Its arguments are the ten values that it always gives, or the port of a
 * Redis that holds each card's. It fetches them as one packed string, over one pipelined connection, which is Redis's
 * fastest way.
 */
public final class GrpcRival extends FreshetGrpc.FreshetImplBase {
    private final BiConsumer<ReadFeaturesRequest, Consumer<ReadFeaturesResponse>> reader;

    private GrpcRival(BiConsumer<ReadFeaturesRequest, Consumer<ReadFeaturesResponse>> reader) {
        this.reader = reader;
    }

    @SuppressWarnings(
            "FutureReturnValueIgnored") // A failed fetch leaves its call unanswered, which the caller notices.
    public static void main(String[] arguments) throws IOException, InterruptedException {
        GrpcRival rival;
        if (arguments.length == 1) {
            RedisAsyncCommands<byte[], byte[]> redis = clientOf(Integer.parseInt(arguments[0]))
                    .connect(ByteArrayCodec.INSTANCE)
                    .async();
            rival = new GrpcRival((request, caller) -> redis.get(keyOf(
                            request.getEntities(0).getFieldsOrThrow("card").getInteger()))
                    .thenAccept(packed -> caller.accept(responseOf(packed))));
        } else {
            ReadFeaturesResponse constant =
                    responseOf(pack(Stream.of(arguments).map(Double::valueOf).toList()));
            rival = new GrpcRival((request, caller) -> caller.accept(constant));
        }
        serve(rival);
    }

    static void serve(FreshetGrpc.FreshetImplBase rival) throws IOException, InterruptedException {
        Server server = NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
                .directExecutor()
                .addService(rival)
                .build()
                .start();
        System.out.println("gRPC at 127.0.0.1:" + server.getPort());
        server.awaitTermination();
    }

    static RedisClient clientOf(int port) {
        return RedisClient.create("redis://127.0.0.1:" + port);
    }

    static byte[] keyOf(long card) {
        return ByteBuffer.allocate(Long.BYTES).putLong(card).array();
    }

    static byte[] pack(List<Double> values) {
        ByteBuffer packed = ByteBuffer.allocate(values.size() * Double.BYTES);
        values.forEach(packed::putDouble);
        return packed.array();
    }

    private static ReadFeaturesResponse responseOf(byte[] packed) {
        Row.Builder row = Row.newBuilder();
        for (ByteBuffer values = ByteBuffer.wrap(packed); values.hasRemaining(); ) {
            row.addValues(Protobufs.number(values.getDouble()));
        }
        return ReadFeaturesResponse.newBuilder()
                .addAllNames(Cards.FEATURES)
                .addRows(row)
                .build();
    }

    @Override
    public void readFeatures(ReadFeaturesRequest request, StreamObserver<ReadFeaturesResponse> caller) {
        reader.accept(request, response -> {
            caller.onNext(response);
            caller.onCompleted();
        });
    }
}
