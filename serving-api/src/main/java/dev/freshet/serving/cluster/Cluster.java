package dev.freshet.serving.cluster;

import dev.freshet.engine.admit.Horizon;
import dev.freshet.engine.control.InForce;
import dev.freshet.engine.decision.Models;
import dev.freshet.engine.keep.Replica;
import dev.freshet.engine.online.LocalReplicas;
import dev.freshet.engine.time.Progress;
import dev.freshet.kafka.streams.Membership;
import dev.freshet.kafka.streams.StreamsRuntime;
import dev.freshet.nearest.LocalIndexes;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.planner.SourcePlan;
import dev.freshet.serving.cluster.proto.PeerProto;
import dev.freshet.serving.guard.Admission;
import dev.freshet.serving.guard.Protection;
import dev.freshet.serving.settings.ServingTiming;
import dev.freshet.v1.GetRoutingResponse;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One instance's view of its deployment: which instance has which partitions, and how far behind each is. */
public final class Cluster implements AutoCloseable {

    private final StreamsRuntime runtime;
    private final String self;
    private final int partitions;
    private final LocalReplicas replicas;
    private final Peers peers;
    private final Router router;
    private final LocalIndexes indexes;
    private final IndexThread indexThread;
    private final SearchRouter searches;
    private final Barriers barriers;
    private final Relay relay;
    private final ServingTiming timing;
    private final GetRoutingResponse keys;
    private final Readiness readiness;
    private final ScheduledExecutorService ticks = Executors.newSingleThreadScheduledExecutor();
    private volatile boolean draining;

    /** The view from the instance of this advertised address. */
    public Cluster(StreamsRuntime runtime, String self, Protection protection, ServingTiming timing) {
        this.timing = timing;
        this.runtime = runtime;
        this.self = self;
        partitions = runtime.context().partitions();

        peers = new Peers(self, runtime.membership(), runtime.incarnation(), protection, timing);
        Pauses pauses = new Pauses(
                runtime.context()::now, () -> runtime.membership().members().size() > 1, timing);
        var unused = ticks.scheduleWithFixedDelay(
                runtime.supervised(pauses::tick), 0, timing.poll().toMillis(), TimeUnit.MILLISECONDS);
        replicas =
                new LocalReplicas(runtime.context(), runtime.local(), Admission::growResponse, pauses::passedOverUntil);
        barriers = new Barriers(runtime.engine(), peers, timing);
        router = new Router(self, runtime.engine(), replicas, peers, timing, protection.mostCalls());
        indexes = new LocalIndexes(runtime.context(), runtime.local());
        indexThread = new IndexThread(runtime, indexes, timing);
        searches = new SearchRouter(runtime.engine(), indexes, router, peers, timing);
        relay = new Relay(runtime, protection, timing);
        keys = RoutingKeys.of(runtime.context().plan());
        readiness = new Readiness(runtime, self, peers, this::status, timing.readinessPoll());
    }

    public LocalReplicas replicas() {
        return replicas;
    }

    public Router router() {
        return router;
    }

    public LocalIndexes indexes() {
        return indexes;
    }

    public SearchRouter searches() {
        return searches;
    }

    public Relay relay() {
        return relay;
    }

    public Peers peers() {
        return peers;
    }

    public Barriers barriers() {
        return barriers;
    }

    public ServingTiming timing() {
        return timing;
    }

    StreamsRuntime runtime() {
        return runtime;
    }

    /**
     * Whether this instance should be sent calls. It first is once every partition has all that the topics held when it
     * started.
     */
    public boolean isReady() {
        return readiness.isReady() && !draining;
    }

    /** Whether it is ready, and every partition has a replica that can answer. */
    public boolean servesEveryKey() {
        return isReady() && Readiness.served(status()) == partitions;
    }

    /** Stops being ready, for good. */
    public void drain() {
        draining = true;
    }

    public ClusterStatus status() {
        List<Membership.Member> others = peers.members();

        List<Supplier<Optional<PeerProto.Member>>> calls = others.stream()
                .map(member ->
                        peers.call(member.address(), timing.broadcastTimeout(), peer -> peer.getMember(Peers.EMPTY)))
                .toList();
        Stream<ClusterStatus.Member> reports = IntStream.range(0, others.size())
                .mapToObj(i ->
                        calls.get(i).get().map(PeerMessages::fromMessage).orElseGet(() -> unreachable(others.get(i))));
        return new ClusterStatus(
                partitions,
                Stream.concat(Stream.of(report()), reports)
                        .sorted(Comparator.comparing(ClusterStatus.Member::address))
                        .toList());
    }

    public GetRoutingResponse routing() {
        String[] owners = new String[partitions];
        Arrays.fill(owners, "");
        runtime.membership()
                .members()
                .forEach(member -> member.active().forEach(partition -> owners[partition] = member.address()));
        return keys.toBuilder().addAllOwners(List.of(owners)).build();
    }

    /** The horizon of each source that reads topics, over all instances that respond. */
    public List<Horizon> horizons() {
        List<Horizon> merged = new ArrayList<>(localHorizons());
        peers.broadcast(peer -> peer.getHorizons(Peers.EMPTY)).forEach(theirs -> {
            for (int i = 0; i < Math.min(merged.size(), theirs.getSourcesCount()); i++) {
                merged.set(i, merged.get(i).and(PeerMessages.fromMessage(theirs.getSources(i))));
            }
        });
        return merged;
    }

    List<Horizon> localHorizons() {
        return runtime.context().plan().topicSources().stream()
                .map(runtime.local()::horizonOf)
                .toList();
    }

    /** This instance's own state. */
    public ClusterStatus.Member report() {
        List<Membership.Member> me = runtime.membership().members().stream()
                .filter(member -> member.address().equals(self))
                .toList();
        List<ClusterStatus.Copy> copies = new ArrayList<>();
        for (int number = 0; number < partitions; number++) {
            int partition = number;
            if (replicas.runs(partition)) {
                copies.add(copyOf(partition, ClusterStatus.ACTIVE));
            } else if (me.stream().anyMatch(member -> member.active().contains(partition))) {
                copies.add(copyOf(partition, ClusterStatus.RESTORING));
            } else if (me.stream().anyMatch(member -> member.standby().contains(partition))) {
                copies.add(copyOf(partition, ClusterStatus.STANDBY));
            }
        }
        return new ClusterStatus.Member(
                self,
                true,
                copies,
                runtime.restores().underWay(),
                runtime.context().plan().scorers().stream()
                        .flatMap(this::scoringOf)
                        .toList());
    }

    private Stream<ClusterStatus.Scoring> scoringOf(ScorerPlan scorer) {
        InForce.Lineup lineup = runtime.engine().inForce().lineupOf(scorer.name());
        Models models = runtime.engine().models();
        Models.InUse read = lineup == null ? null : models.loadedFor(lineup.read());
        return Stream.ofNullable(lineup == null ? null : models.of(lineup.live()))
                .map(live -> {
                    Models.Named shadow = read != null && read.shadow() != null ? read.shadow() : live.shadow();
                    return new ClusterStatus.Scoring(
                            scorer.name(), live.live().name(), shadow == null ? null : shadow.name());
                });
    }

    private ClusterStatus.Copy copyOf(int partition, String role) {
        Replica replica = replicas.replicaOf(partition);
        List<SourcePlan> sources = runtime.engine().inForce().wholeSources();
        // A derived source always trails by its waits, so only those that read topics give the lag. Every source must
        // have begun, though.
        long caughtUpAt = replica == null
                        || sources.stream().anyMatch(source -> replica.caughtUpAt(source.index()) == Progress.NEVER)
                ? Progress.NEVER
                : sources.stream()
                        .filter(SourcePlan::readsTopics)
                        .mapToLong(source -> replica.caughtUpAt(source.index()))
                        .min()
                        .orElse(System.currentTimeMillis());
        return new ClusterStatus.Copy(
                partition,
                role,
                caughtUpAt == Progress.NEVER ? null : Math.max(0, System.currentTimeMillis() - caughtUpAt));
    }

    private static ClusterStatus.Member unreachable(Membership.Member member) {
        return new ClusterStatus.Member(
                member.address(),
                false,
                Stream.concat(member.active().stream(), member.standby().stream())
                        .sorted()
                        .map(partition -> new ClusterStatus.Copy(
                                partition,
                                member.active().contains(partition) ? ClusterStatus.ACTIVE : ClusterStatus.STANDBY,
                                null))
                        .toList(),
                List.of(),
                List.of());
    }

    @Override
    public void close() {
        ticks.shutdownNow();
        indexThread.close();
        relay.close();
        readiness.close();
        peers.close();
    }
}
