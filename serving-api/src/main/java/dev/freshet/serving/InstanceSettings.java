package dev.freshet.serving;

import dev.freshet.api.Pipeline;
import java.nio.file.Path;
import java.util.Map;

/**
 * How to run one instance.
 *
 * @param models by scorer, files that take the place of the models in the definitions
 * @param host the address that both APIs listen on
 * @param httpPort 0 for a free one, as for gRPC
 */
public record InstanceSettings(Pipeline pipeline, Map<String, Path> models, String host, int httpPort, int grpcPort) {}
