package dev.freshet.pipeline.definition;

import java.util.List;

/**
 * All that a pipeline defines.
 *
 * @param entities each as the column that a request gives it in
 */
public record PipelineSpec(
        List<ColumnSpec> entities,
        List<SourceSpec> sources,
        List<FeatureSpec> features,
        List<ServiceSpec> services,
        List<ScorerSpec> scorers) {}
