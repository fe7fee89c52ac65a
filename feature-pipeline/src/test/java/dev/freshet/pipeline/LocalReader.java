package dev.freshet.pipeline;

import dev.freshet.pipeline.decoding.Event;
import dev.freshet.pipeline.kafka.Token;
import dev.freshet.pipeline.online.FeatureRow;
import dev.freshet.pipeline.online.LocalReplicas;
import dev.freshet.pipeline.online.OnlineReader;
import dev.freshet.pipeline.online.ReadPlan;
import dev.freshet.pipeline.online.Terms;
import dev.freshet.pipeline.plan.ScorerPlan;
import dev.freshet.pipeline.stage.LocalStages;
import dev.freshet.pipeline.stage.StageContext;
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
        return read(online.rowFor(plan, entity, time), Terms.USUAL);
    }

    FeatureRow read(OnlineReader.Pending row, Terms terms) {
        return online.read(List.of(row), asks -> replicas.answer(asks, terms, Duration.ZERO))
                .get(0);
    }

    FeatureRow read(ScorerPlan scorer, Event event, Token recorded) {
        return online.read(scorer, event, recorded, asks -> replicas.answer(asks, Terms.USUAL, Duration.ZERO));
    }

    boolean isScored(Token token) {
        return local.covering(token).size() == 2 * local.partitions();
    }
}
