package dev.freshet.serving.monitor;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.protobuf.ByteString;
import dev.freshet.decoding.Json;
import dev.freshet.engine.backfill.RevisionStatus;
import dev.freshet.kafka.streams.StreamsRuntime;
import dev.freshet.serving.calls.CallMeters;
import dev.freshet.serving.calls.Calls;
import dev.freshet.serving.cluster.Cluster;
import dev.freshet.serving.cluster.PeerService;
import dev.freshet.serving.cluster.Peers;
import dev.freshet.serving.cluster.proto.PeerProto;
import dev.freshet.serving.guard.Admission;
import dev.freshet.serving.index.Indexes;
import java.util.List;
import java.util.stream.Stream;

/** Everything that shows what a deployment is doing. */
public final class Monitor implements PeerService.ConsoleData, AutoCloseable {

    private static final ObjectMapper JSON = new ObjectMapper();

    private final StreamsRuntime runtime;
    private final Cluster cluster;
    private final InstanceStats stats;
    private final ScoreLog scores;
    private final Drift drift;
    private final EntityView entities;
    private final Metrics metrics;
    private final Indexes indexes;

    public Monitor(StreamsRuntime runtime, Calls calls, Indexes indexes, CallMeters meters, Admission admission) {
        this.indexes = indexes;
        this.runtime = runtime;
        cluster = calls.cluster();
        stats = new InstanceStats(runtime, meters);
        scores = new ScoreLog(
                calls.plan(), runtime.engine().models(), runtime.registration().deployment());
        drift = new Drift(scores, runtime.registration().control());
        entities = new EntityView(calls, runtime.context().partitions(), runtime.engine()::inForce);
        metrics =
                new Metrics(runtime, cluster, stats, meters, new SampleMetrics(calls.plan(), scores, drift), admission);
    }

    @Override
    public PeerProto.Stats localStats() {
        return PeerProto.Stats.newBuilder()
                .setJson(ByteString.copyFrom(Json.write(out -> JSON.writeValue(out, stats.snapshot()))))
                .build();
    }

    @Override
    public PeerProto.Events localEvents(PeerProto.EventsRequest request) {
        return entities.localEvents(request);
    }

    @Override
    public PeerProto.Found localDecisions(PeerProto.Search request) {
        return indexes.searchFor(request);
    }

    public Indexes indexes() {
        return indexes;
    }

    public Overview overview() {
        return Overview.of(
                runtime,
                cluster.status(),
                indexes,
                Stream.concat(Stream.of(localStats()), cluster.peers().broadcast(peer -> peer.getStats(Peers.EMPTY)))
                        .map(one -> JSON.convertValue(
                                SampledScore.parse(one.getJson().toByteArray()), InstanceStats.Snapshot.class))
                        .toList());
    }

    public List<RevisionStatus> revisions() {
        return runtime.revisions();
    }

    public Catalog catalog() {
        return Catalog.of(runtime.context().plan());
    }

    public ScoreLog scores() {
        return scores;
    }

    public Drift drift() {
        return drift;
    }

    public EntityView entities() {
        return entities;
    }

    /** This instance's metrics, as Prometheus text. */
    public String scrape() {
        return metrics.scrape();
    }

    @Override
    public void close() {
        stats.close();
    }
}
