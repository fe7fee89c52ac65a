package dev.freshet.serving.cluster;

import dev.freshet.definition.FeatureSpec;
import dev.freshet.engine.control.ControlState;
import dev.freshet.engine.control.TopicAssignment;
import dev.freshet.engine.control.Version;
import dev.freshet.kafka.control.Registration;
import dev.freshet.kafka.topic.TopicOffsets;
import dev.freshet.planner.Plan;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The version that publishes, as an instance of another sees it.
 *
 * @param definitions of its pipeline, by subject
 * @param addresses of its instances that run
 */
record ServingVersion(String incarnation, Map<String, String> definitions, List<String> addresses) {
    /** Null if that is the instance's own version, or if none of its instances can be called. */
    static @Nullable ServingVersion besides(Registration registration) {
        ControlState control = registration.control().state();
        Version serving = control.versions().publisher();
        TopicAssignment assignment =
                serving == null || registration.publishes() ? null : control.assignmentOf(serving.id());
        if (assignment == null || assignment.standing().manifests().isEmpty()) {
            return null;
        }
        Version version = assignment.version();
        List<String> addresses = control.versions()
                .revisionsOf(version.id())
                .addressesOf(new TopicOffsets(
                                registration.admin(), registration.deployment().inVersion(version.name()))
                        .instances());
        return addresses.isEmpty()
                ? null
                : new ServingVersion(
                        registration.incarnationOf(version),
                        assignment
                                .standing()
                                .manifests()
                                .get(assignment.standing().target())
                                .definitions(),
                        addresses);
    }

    /** Whether it has every feature that a plan's own answer would have, or the plan lacks what is asked for. */
    boolean canAnswer(Relay.Asked asked, Plan plan) {
        if (asked.scorer() != null) {
            return definitions.containsKey("scorer " + asked.scorer())
                    && plan.scorers().stream()
                            .filter(scorer -> scorer.name().equals(asked.scorer()))
                            .allMatch(scorer -> hasAll(scorer.inputs()));
        } else if (asked.index() != null) {
            return definitions.containsKey("index " + asked.index());
        } else if (asked.service() != null) {
            return definitions.containsKey("service " + asked.service())
                    && plan.services().stream()
                            .filter(service -> service.name().equals(asked.service()))
                            .allMatch(service -> hasAll(service.features()));
        }
        return asked.features().stream().allMatch(feature -> definitions.containsKey("feature " + feature));
    }

    private boolean hasAll(List<FeatureSpec> features) {
        return features.stream().allMatch(feature -> definitions.containsKey("feature " + feature.name()));
    }
}
