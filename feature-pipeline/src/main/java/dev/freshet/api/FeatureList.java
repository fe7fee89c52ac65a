package dev.freshet.api;

import java.util.List;

record FeatureList(List<Feature> toList) implements Features {}
