package dev.freshet.serving.desk;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import dev.freshet.kafka.streams.StreamsRuntime;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.planner.Plan;
import dev.freshet.serving.calls.Rollout;
import dev.freshet.serving.cluster.Peers;
import dev.freshet.serving.index.Indexes;

/** All that a fraud team asks of an instance. HTTP and gRPC only translate to and from these, so they mean the same. */
public record Desk(
        PolicyCalls policies, ListCalls lists, QualityCalls quality, IndexedCalls indexed, Explanations explanations) {
    static final ObjectMapper JSON = new ObjectMapper().setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE);

    public static Desk of(StreamsRuntime runtime, PolicyLog log, Rollout rollout, Indexes indexes, Peers peers) {
        Plan plan = runtime.context().plan();
        Deployment deployment = runtime.registration().deployment();
        PolicyCalls policies = new PolicyCalls(plan, log, runtime.appender(), rollout, runtime.engine());
        QualityCalls quality = new QualityCalls(policies, deployment, indexes);
        Backtests backtests = new Backtests(
                policies, indexes, runtime.registration().control().state().erasures());
        return new Desk(
                policies,
                new ListCalls(log, runtime.appender()),
                quality,
                new IndexedCalls(quality, backtests, indexes, peers),
                new Explanations(plan, deployment, runtime.engine().models(), rollout, indexes));
    }
}
