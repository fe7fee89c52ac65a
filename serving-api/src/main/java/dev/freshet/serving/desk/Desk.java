package dev.freshet.serving.desk;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import dev.freshet.kafka.streams.StreamsRuntime;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.planner.Plan;
import dev.freshet.serving.calls.Rollout;
import dev.freshet.serving.index.Indexes;

/** All that a fraud team asks of an instance. HTTP and gRPC only translate to and from these, so they mean the same. */
public record Desk(
        PolicyCalls policies, ListCalls lists, QualityCalls quality, Backtests backtests, Explanations explanations) {
    static final ObjectMapper JSON = new ObjectMapper().setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE);

    public static Desk of(StreamsRuntime runtime, PolicyLog log, Rollout rollout, Indexes indexes) {
        Plan plan = runtime.context().plan();
        Deployment deployment = runtime.registration().deployment();
        PolicyCalls policies = new PolicyCalls(plan, log, runtime.appender(), rollout);
        return new Desk(
                policies,
                new ListCalls(log, runtime.appender()),
                new QualityCalls(policies, deployment, indexes),
                new Backtests(
                        policies,
                        indexes,
                        runtime.registration().control().state().erasures()),
                new Explanations(plan, deployment, runtime.engine().models(), rollout, indexes));
    }
}
