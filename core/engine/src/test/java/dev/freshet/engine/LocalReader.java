package dev.freshet.engine;

import dev.freshet.decoding.Event;
import dev.freshet.engine.online.FeatureRow;
import dev.freshet.engine.online.IncomingEvent;
import dev.freshet.engine.online.LocalReplicas;
import dev.freshet.engine.online.LocalStages;
import dev.freshet.engine.online.OnlineReader;
import dev.freshet.engine.online.ReadConsistency;
import dev.freshet.engine.online.ReadPlan;
import dev.freshet.engine.stage.StageContext;
import dev.freshet.engine.time.PolicyTime;
import dev.freshet.engine.time.Token;
import dev.freshet.planner.ScorerPlan;
import java.time.Duration;
import java.util.List;

/** Reads from one instance's own partitions. */
final class LocalReader {
    final OnlineReader online;
    final LocalReplicas replicas;
    private final LocalStages local;

    LocalReader(StageContext context, LocalStages local) {
        this.local = local;
        replicas = new LocalReplicas(context, local);
        online = new OnlineReader(context, replicas);
    }

    FeatureRow read(ReadPlan plan, byte[] entity, long time) {
        return read(online.rowFor(plan, entity, time), ReadConsistency.USUAL);
    }

    FeatureRow read(OnlineReader.Pending row, ReadConsistency consistency) {
        return online.read(List.of(row), requests -> replicas.read(requests, consistency, Duration.ZERO))
                .get(0);
    }

    FeatureRow read(ScorerPlan scorer, Event event, Token recorded) {
        return online.read(
                        scorer,
                        List.of(new IncomingEvent(event, recorded, PolicyTime.START)),
                        requests -> replicas.read(requests, ReadConsistency.USUAL, Duration.ZERO))
                .get(0);
    }

    boolean isScored(Token token) {
        return local.showing(token).size() == local.partitions() && local.hasScored(token);
    }
}
