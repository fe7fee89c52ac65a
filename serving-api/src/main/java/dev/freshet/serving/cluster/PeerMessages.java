package dev.freshet.serving.cluster;

import com.google.protobuf.ByteString;
import dev.freshet.engine.admit.Horizon;
import dev.freshet.engine.admit.RecordedCalls;
import dev.freshet.kafka.streams.Restores;
import dev.freshet.serving.cluster.proto.PeerProto;
import dev.freshet.store.value.Values;
import java.util.Optional;

/** Converts recorded calls, horizons and an instance's status to and from the messages between instances. */
final class PeerMessages {
    private PeerMessages() {}

    static PeerProto.RecordedCall toMessage(RecordedCalls.Call call) {
        return PeerProto.RecordedCall.newBuilder()
                .setSource(call.source())
                .setTime(call.time())
                .setTie(ByteString.copyFrom(call.tie()))
                .setChecksum(ByteString.copyFrom(call.checksum()))
                .setStamp(call.stamp())
                .build();
    }

    static RecordedCalls.Call fromMessage(PeerProto.RecordedCall call) {
        return new RecordedCalls.Call(
                call.getSource(),
                call.getTime(),
                call.getTie().toByteArray(),
                call.getChecksum().toByteArray(),
                call.getStamp());
    }

    static PeerProto.EarlierCalls toMessage(RecordedCalls.Earlier earlier) {
        return PeerProto.EarlierCalls.newBuilder()
                .setVerdict(
                        PeerProto.EarlierCalls.Verdict.valueOf(earlier.verdict().name()))
                .addAllCalledAt(earlier.calledAt())
                .build();
    }

    static RecordedCalls.Earlier fromMessage(PeerProto.EarlierCalls earlier) {
        return new RecordedCalls.Earlier(
                RecordedCalls.Verdict.valueOf(earlier.getVerdict().name()), earlier.getCalledAtList());
    }

    static PeerProto.Horizons.Horizon toMessage(Horizon horizon) {
        return PeerProto.Horizons.Horizon.newBuilder()
                .setTime(horizon.time())
                .setNewestEvent(ByteString.copyFrom(Values.encode(new Object[] {horizon.newest()})))
                .setNewestEventTime(horizon.newestTime())
                .build();
    }

    static Horizon fromMessage(PeerProto.Horizons.Horizon horizon) {
        return new Horizon(
                horizon.getTime(),
                Values.decode(horizon.getNewestEvent().toByteArray(), 1)[0],
                horizon.getNewestEventTime());
    }

    static PeerProto.Member toMessage(ClusterStatus.Member member) {
        var message = PeerProto.Member.newBuilder().setAddress(member.address());
        for (ClusterStatus.Copy copy : member.replicas()) {
            var added =
                    message.addReplicasBuilder().setPartition(copy.partition()).setRole(copy.role());
            Optional.ofNullable(copy.lagMs()).ifPresent(added::setLagMs);
        }
        for (Restores.Restore restore : member.restores()) {
            message.addRestoresBuilder()
                    .setStage(restore.stage())
                    .setPartition(restore.partition())
                    .setRestored(restore.restored())
                    .setTotal(restore.total());
        }
        for (ClusterStatus.Scoring scoring : member.models()) {
            var added = message.addModelsBuilder().setScorer(scoring.scorer()).setLive(scoring.live());
            Optional.ofNullable(scoring.shadow()).ifPresent(added::setShadow);
        }
        return message.build();
    }

    static ClusterStatus.Member fromMessage(PeerProto.Member member) {
        return new ClusterStatus.Member(
                member.getAddress(),
                true,
                member.getReplicasList().stream()
                        .map(copy -> new ClusterStatus.Copy(
                                copy.getPartition(), copy.getRole(), copy.hasLagMs() ? copy.getLagMs() : null))
                        .toList(),
                member.getRestoresList().stream()
                        .map(restore -> new Restores.Restore(
                                restore.getStage(), restore.getPartition(), restore.getRestored(), restore.getTotal()))
                        .toList(),
                member.getModelsList().stream()
                        .map(used -> new ClusterStatus.Scoring(
                                used.getScorer(), used.getLive(), used.hasShadow() ? used.getShadow() : null))
                        .toList());
    }
}
