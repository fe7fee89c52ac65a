package dev.freshet.api;

import java.util.List;

/** One feature or several, in order. */
public sealed interface Features permits Feature, FeatureList {
    /** The given features as one group. */
    static Features of(List<? extends Features> features) {
        return new FeatureList(
                features.stream().flatMap(group -> group.toList().stream()).toList());
    }

    /** The features one by one. */
    List<Feature> toList();
}
