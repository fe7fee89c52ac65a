package dev.freshet.definition;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/**
 * All that a pipeline defines.
 *
 * @param entities each as the column that a request gives it in
 * @param origins by name, of the sources that are made from others
 * @param feeds by name, the users' own topologies that feed sources, each from a {@code StreamsBuilder} to a {@code KStream}
 * @param protobufs by name, the messages of the sources whose topics hold plain Protobuf
 * @param connected the scorers and publications that are written for Kafka Connect too
 * @param descriptions by feature
 */
public record PipelineSpec(
        List<ColumnSpec> entities,
        List<SourceSpec> sources,
        List<FeatureSpec> features,
        List<ServiceSpec> services,
        List<ScorerSpec> scorers,
        List<PublicationSpec> publications,
        Map<String, Origin> origins,
        Map<String, Function<?, ?>> feeds,
        Map<String, ProtobufSpec> protobufs,
        Set<String> connected,
        Map<String, String> descriptions,
        List<IndexSpec> indexes) {}
