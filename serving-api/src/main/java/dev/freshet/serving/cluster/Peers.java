package dev.freshet.serving.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.util.concurrent.ListenableFuture;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import dev.freshet.kafka.streams.Membership;
import dev.freshet.serving.cluster.proto.PeerGrpc;
import dev.freshet.serving.cluster.proto.PeerProto;
import dev.freshet.serving.guard.Protection;
import dev.freshet.serving.guard.Tls;
import dev.freshet.serving.settings.ServingTiming;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.stub.MetadataUtils;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The connections to the other instances, and which of them have failed lately. */
public final class Peers implements AutoCloseable {
    /** The request of the calls that need none. */
    public static final PeerProto.Empty EMPTY = PeerProto.Empty.getDefaultInstance();

    /** The header that names the deployment and the version that a call is for. */
    public static final Metadata.Key<byte[]> INCARNATION =
            Metadata.Key.of("freshet-incarnation-bin", Metadata.BINARY_BYTE_MARSHALLER);

    private static final Logger LOG = LoggerFactory.getLogger(Peers.class);
    private static final int LARGEST_RESPONSE = 256 << 20;

    private final String self;
    private final Membership membership;
    private final ServingTiming timing;
    private final String incarnation;
    private final Protection protection;
    private final Map<String, ManagedChannel> channels = new ConcurrentHashMap<>();
    private final Map<String, Long> failedAt = new ConcurrentHashMap<>();
    private final Map<String, Semaphore> inFlight = new ConcurrentHashMap<>();
    private final int mostInFlight;

    Peers(String self, Membership membership, String incarnation, Protection protection, ServingTiming timing) {
        this.self = self;
        this.membership = membership;
        mostInFlight = Math.max(1, protection.mostCalls() / 2);
        this.timing = timing;
        this.incarnation = incarnation;
        this.protection = protection;
    }

    /** A channel to an instance of some version, on which calls have this instance's own token. */
    static ManagedChannel connect(String address, String incarnation, Protection protection) {
        Tls tls = protection.tls();
        Metadata headers = new Metadata();
        protection
                .tokens()
                .ownHeader()
                .ifPresent(header ->
                        headers.put(Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER), header));
        headers.put(INCARNATION, incarnation.getBytes(UTF_8));
        return Grpc.newChannelBuilder(address, tls == null ? InsecureChannelCredentials.create() : tls.forPeers())
                .intercept(MetadataUtils.newAttachHeadersInterceptor(headers))
                .maxInboundMessageSize(LARGEST_RESPONSE)
                .directExecutor()
                .build();
    }

    List<Membership.Member> members() {
        return membership.members().stream()
                .filter(member -> !member.address().equals(self))
                .toList();
    }

    /** Calls all other instances together, and returns the responses that come in time. */
    public <T> Stream<T> broadcast(Function<PeerGrpc.PeerFutureStub, Future<T>> method) {
        return members().stream()
                .map(member -> call(member.address(), timing.broadcastTimeout(), method))
                .toList()
                .stream()
                .flatMap(call -> call.get().stream());
    }

    /** Calls the other instances in turn, those that have just failed last, until one gives a response that will do. */
    public <T> Optional<T> firstOf(
            Duration timeout, Function<PeerGrpc.PeerFutureStub, Future<T>> method, Predicate<T> wanted) {
        return members().stream()
                .map(Membership.Member::address)
                .sorted(Comparator.comparing(this::isSuspect))
                .flatMap(address -> call(address, timeout, method).get().stream())
                .filter(wanted)
                .findFirst();
    }

    /**
     * A {@link #call} on a caller's behalf. It fails at once if half of all calls wait for that instance, so that a
     * slow one leaves threads for the others.
     */
    <T> Supplier<Optional<T>> callIfRoom(
            String address, Duration timeout, Function<PeerGrpc.PeerFutureStub, ListenableFuture<T>> method) {
        Semaphore room = inFlight.computeIfAbsent(address, any -> new Semaphore(mostInFlight));
        if (!room.tryAcquire()) {
            return Optional::empty;
        }
        try {
            return call(address, timeout, peer -> {
                ListenableFuture<T> pending = method.apply(peer);
                pending.addListener(room::release, Runnable::run);
                return pending;
            });
        } catch (RuntimeException unstarted) {
            room.release();
            throw unstarted;
        }
    }

    /** Starts a call, and returns what waits for its response. That is empty if the call fails or times out. */
    <T> Supplier<Optional<T>> call(
            String address, Duration timeout, Function<PeerGrpc.PeerFutureStub, Future<T>> method) {
        ManagedChannel channel = channels.computeIfAbsent(address, any -> connect(address, incarnation, protection));
        Future<T> pending = method.apply(PeerGrpc.newFutureStub(channel).withDeadlineAfter(timeout));
        return () -> {
            try {
                T response = pending.get();
                failedAt.remove(address);
                return Optional.of(response);
            } catch (ExecutionException failure) {
                Status status = Status.fromThrowable(failure);
                if (status.getCode() == Status.Code.RESOURCE_EXHAUSTED) {
                    throw new RequestException(
                            RequestException.Kind.TOO_LARGE, String.valueOf(status.getDescription()));
                }
                // One caller's short deadline, or one refusal, must not turn every call away from an owner.
                boolean gone = status.getCode() == Status.Code.DEADLINE_EXCEEDED
                        ? timeout.compareTo(timing.peerTimeout()) >= 0
                        : status.getCode() == Status.Code.UNAVAILABLE && status.getCause() != null;
                // An instance of another release may not have the method.
                boolean barred = status.getCode() == Status.Code.UNIMPLEMENTED
                        || status.getCode() == Status.Code.UNAUTHENTICATED
                        || status.getCode() == Status.Code.PERMISSION_DENIED;
                if ((gone || barred) && !isSuspect(address)) {
                    suspect(address, channel, failure);
                }
                return Optional.empty();
            } catch (InterruptedException stopping) {
                Thread.currentThread().interrupt();
                throw RequestException.tryAgain("this instance is stopping; try again");
            }
        };
    }

    private void suspect(String address, ManagedChannel channel, Throwable failure) {
        if (failedAt.put(address, System.nanoTime()) == null) {
            LOG.warn(
                    "The instance at {} does not answer: {}", address, Messages.printable(Messages.rootCause(failure)));
        }
        // gRPC would come to wait minutes between attempts, long after the instance is back.
        channel.resetConnectBackoff();
    }

    /** Whether a call to an instance has just failed, so that others should be tried first. */
    boolean isSuspect(String address) {
        Long at = failedAt.get(address);
        return at != null && System.nanoTime() - at < timing.suspicion().toNanos();
    }

    /** Lets go of the instances that have left. */
    void retainMembers() {
        List<String> addresses =
                members().stream().map(Membership.Member::address).toList();
        failedAt.keySet().retainAll(addresses);
        inFlight.keySet().retainAll(addresses);
        channels.forEach((address, channel) -> {
            if (!addresses.contains(address) && channels.remove(address, channel)) {
                channel.shutdown();
            }
        });
    }

    @Override
    public void close() {
        channels.values().forEach(ManagedChannel::shutdownNow);
    }
}
